"""Gives a loose file the modules that lie beside it, as they are now.

Python keeps one module for each name. A trial is keyed by the helpers on disk, so it must not run
another folder's `utils.py`, or this one's from before an edit.
"""

import importlib
import site
import sys
import time
from collections.abc import Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType

from evbench.errors import UsageError
from evbench.sources import OWN_PACKAGES, Source, name_of

_STARTED = time.time()
_NEVER_HELPERS = sys.stdlib_module_names | OWN_PACKAGES

# By top-level name, the folder that it is imported from.
_homes: dict[str, Path] = {}
_imported_late: set[str] = set()
_loaded_code: dict[Path, str] = {}


def is_helper(module_name: str) -> bool:
    return _top(module_name) in _homes


def provide(folder: Path, sources: Mapping[Path, Source], loose_file: Path) -> None:
    """Have the imports in `sources` find the files among them."""
    names = {path: name_of(path, folder) for path in sources if path.is_relative_to(folder)}
    del names[loose_file]
    tops = {top for top in map(_top, names.values()) if not _is_installed(top)}
    late = tops & {_top(name) for source in sources.values() for _, name in source.late_imports}
    taken = {top for top in tops if _homes.get(top, folder) != folder}
    if shared := sorted(taken & (late | _imported_late)):
        raise UsageError(
            f"{folder} and {_homes[shared[0]]} each hold a module named {shared[0]}, and a "
            "function imports it. Rename one, or import it at the top of the file"
        )
    helpers = {path: name for path, name in names.items() if _top(name) in tops}
    for path, name in helpers.items():
        if not is_helper(name) and (theirs := _file_of(name)) not in (None, path.resolve()):
            raise UsageError(f"{path} has the name of {theirs}, which is in use. Rename one")
    if taken or any(_is_stale(name, path, sources[path].code) for path, name in helpers.items()):
        # All of them go, since each may hold values that it took from another.
        for name in [name for name in sys.modules if _top(name) in tops]:
            del sys.modules[name]
    _homes.update(dict.fromkeys(tops, folder))
    _imported_late.update(late)
    _loaded_code.update({path: sources[path].code for path in helpers})
    importlib.invalidate_caches()
    if tops and _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def _top(module_name: str) -> str:
    return module_name.partition(".")[0]


def _is_installed(top: str) -> bool:
    return top in _NEVER_HELPERS or bool(PathFinder.find_spec(top, site.getsitepackages()))


def _file_of(module_name: str) -> Path | None:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return Path(file).resolve() if file else None


def _is_stale(name: str, path: Path, code: str) -> bool:
    if name not in sys.modules:
        return False
    # One that the user's own code imported is current if it was not edited while Python ran.
    return _loaded_code[path] != code if path in _loaded_code else path.stat().st_mtime > _STARTED


class FreshLoader(SourceFileLoader):
    """Never reads a .pyc, which misses an edit of equal length within a second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not is_helper(name):
            return None
        spec = PathFinder.find_spec(name, path or [str(_homes[_top(name)])])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = FreshLoader(name, spec.loader.path)
        return spec


_FINDER = _Finder()
