"""How a plugin appears in a record: what it is, wherever its files happen to lie."""

import sys
from pathlib import Path
from typing import Any

from evbench import spec
from evbench.contracts.dataset import Dataset
from evbench.contracts.plugin import Plugin
from evbench.files import digest, file_digest
from evbench.kernels.fingerprint import fingerprint
from evbench.loading import source_digest
from evbench.runner.record import PluginInfo


def plugin_info(choice: spec.Choice[Plugin]) -> PluginInfo:
    plugin, given = choice.plugin, dict(choice.given)
    parameters = plugin.parameters()
    if isinstance(plugin, Dataset):
        # A dataset's files are known by its fingerprint, and may be far too large to hash here.
        parameters = {
            k: v.resolve().name if isinstance(v, Path) else v for k, v in parameters.items()
        }
        if not plugin.named_by_root:
            parameters.pop("root", None)
            given.pop("root", None)
    stored = {name: storable(value) for name, value in parameters.items()}
    label = spec.write(choice.name, given)
    return PluginInfo(choice.name, label, stored, code_digest(type(plugin)), plugin.weights_name())


def code_digest(cls: type) -> str:
    """Hash the source of a class and its bases; in a notebook, which has no file, the bytecode."""
    bases = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    return digest([source_digest(base.__module__) or _methods(base) for base in bases])


def _methods(cls: type) -> list[str]:
    members = {name: getattr(cls, name) for name in vars(cls) if not name.startswith("__")}
    return [fingerprint(member) for _, member in sorted(members.items())]


def storable(value: Any) -> Any:
    """A parameter as JSON holds it. A file stands for its content."""
    if isinstance(value, Path):
        return f"sha256:{file_digest(value)}" if value.is_file() else value.name
    if isinstance(value, tuple | list):
        return [storable(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float | str) else repr(value)
