"""MaxSim in half precision on a PyTorch device. The core's `DeviceLibrary` says what it needs of this."""

from __future__ import annotations

try:
    import torch
except ImportError:
    raise ImportError("a device needs PyTorch: run `pip install 'mvr-data[torch]'`") from None

from .scorer import Scorer, choose_kernel

__all__ = ["Scorer", "check", "require_usable"]


def require_usable(device: str, called: str, usual: str) -> None:
    """Refuses a device that PyTorch does not know or cannot reach. A message calls it `called`."""
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0]
        raise ValueError(
            f"{called} {device} cannot be used. PyTorch says: {cause} (The usual devices are {usual}.)"
        ) from None


def check(device: str, dimension: int) -> str | None:
    """Refuses a device that a search cannot use. If it will be slower than it could be, says why."""
    # The core's bounds need sums in float32, which PyTorch promises only on these.
    if device.partition(":")[0] not in ("cpu", "cuda"):
        raise ValueError(f"a search runs on cpu, cuda or cuda:N, and not on the device {device!r}")
    require_usable(device, "the device", "cpu, which needs no GPU, and cuda")
    _, slowness = choose_kernel(torch.device(device), dimension)
    return slowness
