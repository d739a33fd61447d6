"""Reads a checkpoint's configuration files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._native import spelled_option, spelled_switch

# The packages whose classes a checkpoint may name as its steps.
_LIBRARIES = ("sentence_transformers.", "pylate.")


class Checkpoint:
    """A model's folder, or its repository on the Hub."""

    def __init__(self, name: str, revision: str | None) -> None:
        from sentence_transformers.util import load_file_path

        is_folder = Path(name).is_dir()
        if is_folder and revision is not None:
            raise ValueError(f"{name} is a folder, which has no {spelled_option('revision')}")
        self._name = name
        self._files: dict[str, Any] = {}
        # The commit that the revision stands for. A folder has none.
        self.commit: str | None = None
        for file in ("config.json", "adapter_config.json", "modules.json"):
            path = load_file_path(name, file, revision=revision)
            if path is None:
                continue
            self._files[file] = json.loads(Path(path).read_bytes())
            if not is_folder:
                # The Hub's client keeps a file at snapshots/COMMIT/FILE.
                self.commit = Path(path).parent.name

    def _module_types(self) -> list[str]:
        return [module["type"].rpartition(".")[2] for module in self._files.get("modules.json", [])]

    def require_many_vectors(self) -> None:
        """Refuses a checkpoint that pools a text into one vector. The libraries would drop that step, and go on."""
        if "Pooling" in self._module_types():
            raise ValueError(
                f"{self._name} is a single-vector model: it was trained for the vector that it pools from its tokens, "
                "and not for theirs; use a ColBERT, PyLate or ColPali model"
            )

    def require_no_own_code(self) -> None:
        """Refuses a step that is not the library's. From a folder, some releases run such code without being told."""
        for module in self._files.get("modules.json", []):
            if not module["type"].startswith(_LIBRARIES) or "--" in module["type"]:
                raise ValueError(
                    f"{self._name} would run Python code of its own, {module['type']!r}; if you trust it, give "
                    + spelled_switch("trust-remote-code")
                )

    def require_trained_projection(self, model: Any) -> None:
        """Refuses a checkpoint without a projection. The libraries would give it a new random one at each load."""
        has_projection = any(type(module).__name__ == "Dense" for module in model)
        architectures = self._files.get("config.json", {}).get("architectures") or []
        is_trained = "HF_ColBERT" in architectures or "Dense" in self._module_types()
        if has_projection and not is_trained:
            raise ValueError(
                f"{self._name} is not a multi-vector checkpoint: it would get an untrained projection, whose vectors "
                "are random; use a ColBERT, PyLate or ColPali model"
            )
