"""The machine and software that a trial runs on."""

import platform
import re
import shutil
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from evbench.cores import cores
from evbench.errors import UsageError
from evbench.runner.record import Environment
from evbench.version import __version__

_LIBRARIES = ("torch", "timm", "numpy", "numba")


def check_device_name(device: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UsageError(f"no device is named {device!r}. Choose from: auto, cpu, cuda, cuda:N.")


def resolve_device(device: str) -> str:
    """`cpu` or `cuda:N`. A machine with no NVIDIA driver answers `auto` without loading torch."""
    has_driver = shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()
    if device == "cpu" or (device == "auto" and not has_driver):
        return "cpu"
    import torch

    index = int(device.partition(":")[2] or 0)
    if index < (found := torch.cuda.device_count() if torch.cuda.is_available() else 0):
        return f"cuda:{index}"
    if device == "auto":
        return "cpu"
    raise UsageError(f"{device} is not there: torch sees {found} GPUs. Use --device cpu")


def describe(device: str) -> Environment:
    """The environment of a trial on a resolved device."""
    hardware, torch = f"{_processor()}, {cores()} cores", sys.modules.get("torch")
    if device != "cpu":
        assert torch
        hardware = f"{torch.cuda.get_device_name(device)}; {hardware}"
    threads = torch.get_num_threads() if torch else 1
    return Environment(hardware, device.partition(":")[0], threads, _versions())


@cache
def _processor() -> str:
    if sys.platform == "linux":
        lines = Path("/proc/cpuinfo").read_text().partition("\n\n")[0]
        facts = dict(re.findall(r"^(.+?)\s*: (.*)$", lines, re.MULTILINE))
        if {"model name", "cpu family", "model"} <= facts.keys():
            # Cloud machines of different generations share a name.
            return f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    return platform.processor() or platform.machine()


@cache
def _versions() -> dict[str, str]:
    return {"evbench": __version__} | {name: version(name) for name in _LIBRARIES}
