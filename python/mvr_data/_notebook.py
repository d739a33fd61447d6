"""HTML for notebooks. All of a package's text is escaped, and only inert kinds of media are embedded."""

from __future__ import annotations

import base64
import html
import re
from collections.abc import Iterable

from . import _native

_LARGEST_MEDIA = 8 << 20
_LONGEST_TEXT = 10_000
# SVG is left out, since it can hold scripts.
_MEDIA = re.compile(r"(image)/(?:png|jpeg|gif|webp|bmp|avif)|(audio|video)/[a-z0-9.+-]+")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _text(value: object) -> str:
    text = str(value)
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)
    # Notebooks typeset what stands between dollar signs, except in <pre>.
    return f'<pre style="white-space: pre-wrap; text-align: left; margin: 0">{html.escape(text)}</pre>'


def _table(rows: Iterable[tuple[str, str]]) -> str:
    return "<table>" + "".join(f"<tr><th>{_text(name)}</th><td>{cell}</td></tr>" for name, cell in rows) + "</table>"


def _counts(rows: int | None, shards: int) -> str:
    return f"shards: {shards:,}" if rows is None else f"rows: {rows:,}; shards: {shards:,}"


def package_html(package: _native.DatasetPackage) -> str:
    summary = _native.call_command("inspect", {"package": package})[0]
    manifest = package.manifest()
    vector = summary["vector"]
    facts = {
        "name": summary["data_name"],
        "version": summary["data_version"],
        "kind": summary["kind"],
        "description": manifest.description(),
        "license": manifest.license(),
        "source": manifest.source(),
        "vector": vector and "{dimension} x {dtype}, scoring {scoring}".format(**vector),
        **{role: _counts(table["rows"], table["shards"]) for role, table in summary["tables"].items()},
        "digest": summary["digest"],
    }
    return _table((name, _text(value)) for name, value in facts.items() if value)


def object_html(raw: _native.RawObject) -> str:
    components = [(component.component_id, component_html(component)) for component in raw.components]
    return _table([("object_id", _text(raw.object_id)), *components])


def component_html(component: _native.Component) -> str:
    content = component.read()
    if component.modality == "text" or component.media_type == "application/json":
        return _text(content.decode(errors="replace"))
    media = _MEDIA.fullmatch(component.media_type)
    if not media or len(content) > _LARGEST_MEDIA:
        return _text(f"{component.media_type}, {len(content):,} bytes")
    source = f'src="data:{media[0]};base64,{base64.b64encode(content).decode()}"'
    return f'<img {source} style="max-width: 480px">' if media[1] else f"<{media[2]} controls {source}></{media[2]}>"
