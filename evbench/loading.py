"""Import strings (`package.module:Name` or `./file.py:Name`)."""

import importlib
import importlib.util
import sys
import traceback
from pathlib import Path
from typing import Any

from evbench import helper_modules
from evbench.errors import UsageError, suggest
from evbench.files import digest
from evbench.source_digests import freeze_digest
from evbench.sources import own_sources

_LOOSE_FILE = "evbench_file_"


def load(import_string: str) -> Any:
    location, _, name = import_string.rpartition(":")
    is_file = location.endswith(".py")
    module = _import_file(Path(location)) if is_file else importlib.import_module(location)
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if isinstance(value, type)]
        raise UsageError(f"{location} defines no {name!r}. {suggest(name, classes)}")
    return getattr(module, name)


def _import_file(path: Path) -> Any:
    path = path.expanduser().resolve()
    if not path.is_file():
        raise UsageError(f"{path}: no such file")
    sources = own_sources(path, path.parent)
    # Named by content, so that it is read again if it or a helper is edited while Python runs.
    name = _LOOSE_FILE + digest(path, path.read_bytes(), [one.code for one in sources.values()])
    if name not in sys.modules or any(source.late_imports for source in sources.values()):
        helper_modules.provide(path.parent, sources, path)
    if name not in sys.modules:
        loader = helper_modules.FreshLoader(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        sys.path.append(str(path.parent))
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
        freeze_digest(name)
    return sys.modules[name]


def loose_import_string(cls: type) -> str | None:
    """The `file.py:Name` of a class that was loaded from a file outside any package."""
    if not cls.__module__.startswith(_LOOSE_FILE):
        return None
    return f"{sys.modules[cls.__module__].__file__}:{cls.__name__}"


def explain(error: BaseException) -> str:
    """An unexpected error in one line, with where it arose if that is in a loose file."""
    places = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_LOOSE_FILE)
    ]
    return f"{type(error).__name__}: {error}{''.join(places[-1:])}"
