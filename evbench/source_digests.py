"""Hashes of the code that loaded modules run, which may no longer be what is on disk."""

import sys
import time
from pathlib import Path
from types import ModuleType
from typing import NamedTuple
from uuid import uuid4

from evbench.files import digest
from evbench.sources import name_of, own_sources


class _Digest(NamedTuple):
    value: str
    spec: object
    """The module's. A reload makes a new one."""
    helpers: dict[str, object]
    """The specs of the loaded modules that it covers."""


_digests: dict[str, _Digest] = {}
# By module, its spec and a time by which that was loaded.
_sighted: dict[str, tuple[object, float]] = {}
# By file, the spec of its module and the code that this was loaded from.
_loaded: dict[Path, tuple[object, str]] = {}


def note_loaded_modules() -> None:
    """Remember that these had read their files by now, so that a later edit is known for one."""
    now = time.time()
    for name, module in list(sys.modules.items()):
        # A lazy module would be loaded by the question.
        if type(module) is not ModuleType:
            continue
        if name not in _sighted or _sighted[name][0] is not _spec(name):
            _sighted[name] = _spec(name), now


def source_digest(module_name: str) -> str:
    """Hash a module's code with all that it imports from its own package or folder.

    Comments and layout do not count. A module with no file gives an empty string. A file
    edited while Python runs keeps its hash until its module is reloaded. Where the code that
    runs can no longer be told, the hash is one that nothing else has.
    """
    known = _digests.get(module_name)
    if not known or known.spec is not _spec(module_name):
        known = _digests[module_name] = _read_digest(module_name)
    elif any(_spec(name) is not spec for name, spec in known.helpers.items()):
        # What it took from a helper by `from ... import` is still the old code.
        helpers = {name: _spec(name) for name in known.helpers}
        known = _digests[module_name] = _Digest(_unique(), known.spec, helpers)
    return known.value


def freeze_digest(module_name: str) -> None:
    """Hash a module that has just run, and that keeps its helpers whatever becomes of them."""
    _digests[module_name] = _read_digest(module_name)._replace(helpers={})


def _spec(module_name: str) -> object:
    return getattr(sys.modules.get(module_name), "__spec__", None)


def _unique() -> str:
    return digest(uuid4().hex)


def _read_digest(module_name: str) -> _Digest:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    if not file or not file.endswith(".py") or not Path(file).is_file():
        return _Digest("", _spec(module_name), {})
    start = Path(file)
    depth = module_name.count(".") + (start.name == "__init__.py")
    root, package = start.parents[depth], module_name.partition(".")[0] if depth else ""
    codes, helpers = [], {}
    for path, source in own_sources(start, root, package).items():
        name = module_name if path == start else name_of(path, root)
        spec, code = _spec(name), source.code
        if spec and path in _loaded and _loaded[path][0] is spec:
            code = _loaded[path][1]
        elif _changed_since_sighting(path, name):
            code = _unique()
        if spec:
            _loaded[path], helpers[name] = (spec, code), spec
        codes.append(code)
    return _Digest(digest(sorted(codes)), _spec(module_name), helpers)


def _changed_since_sighting(path: Path, module_name: str) -> bool:
    """Whether a loaded module was edited or reloaded after the last plugin was defined."""
    if module_name not in sys.modules or module_name not in _sighted:
        return False
    spec, loaded = _sighted[module_name]
    # A time that is still to come is another machine's clock.
    return spec is not _spec(module_name) or loaded < path.stat().st_mtime <= time.time()
