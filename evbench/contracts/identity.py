"""What a plugin computes with: its code and parameters, wherever their files happen to lie."""

import sys
from pathlib import Path
from typing import Any

from evbench.files import digest, file_digest
from evbench.helper_modules import is_helper
from evbench.kernels.fingerprint import fingerprint
from evbench.loading import loose_import_string
from evbench.source_digests import source_digest


def code_digest(cls: type) -> str:
    """Hash the source of a class and its bases; in a notebook, which has no file, the bytecode."""
    bases = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    if loose_import_string(cls):  # its own hash covers its helpers, whose names may have passed on
        bases = [base for base in bases if not is_helper(base.__module__)]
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
