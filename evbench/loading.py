"""Import strings (`package.module:Name` or `./file.py:Name`), and the source behind them."""

import ast
import importlib
import importlib.util
import sys
import traceback
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from evbench.errors import UsageError, suggest
from evbench.files import digest

_LOOSE_FILE = "evbench_file_"
# By module, its spec and its digest. A reload makes a new spec.
_digests: dict[str, tuple[object, str]] = {}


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
    source = path.read_bytes()
    # Named by content, so that a file edited while Python runs is read again.
    name = _LOOSE_FILE + digest(path, source)
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        sys.path.append(str(path.parent))
        try:
            # Not through the loader: its .pyc misses an edit of equal length within a second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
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


def source_digest(module_name: str) -> str:
    """Hash a module's code with all that it imports from its own package or folder.

    Comments and layout do not count. A module with no file gives an empty string. A file
    edited while Python runs keeps its hash until its module is reloaded.
    """
    spec = getattr(sys.modules[module_name], "__spec__", None)
    if module_name not in _digests or _digests[module_name][0] is not spec:
        _digests[module_name] = spec, _read_digest(module_name)
    return _digests[module_name][1]


def _read_digest(module_name: str) -> str:
    file = getattr(sys.modules[module_name], "__file__", None)
    if not file or not file.endswith(".py") or not Path(file).is_file():
        return ""
    start = Path(file)
    depth = module_name.count(".") + (start.name == "__init__.py")
    package = module_name.partition(".")[0] if depth else ""
    codes: dict[Path, str] = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in codes:
            codes[path], imports = _parse(path, path.stat().st_mtime_ns)
            waiting += _own_files(imports, path, start.parents[depth], package)
    return digest(sorted(codes.values()))


@cache
def _parse(path: Path, _modified: int) -> tuple[str, list[tuple[int, str]]]:
    """A file's normalised code, and the (relative level, dotted name) of all it may import."""
    tree = ast.parse(path.read_bytes())
    imports = []
    at_run_time = [node for node in tree.body if not _is_for_type_checkers(node)]
    for node in ast.walk(ast.Module(at_run_time, [])):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = node.module or ""
            imports += [(node.level, base)]
            imports += [(node.level, f"{base}.{alias.name}") for alias in node.names]
    return ast.unparse(tree), imports


def _is_for_type_checkers(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _own_files(
    imports: list[tuple[int, str]], importer: Path, root: Path, package: str
) -> Iterator[Path]:
    for level, name in imports:
        top = name.partition(".")[0]
        # Beside an installed single-file plugin lies all of site-packages, which is not its own.
        own = top == package if package else root.name != "site-packages"
        if level or own:
            base = (importer.parents[level - 1] if level else root).joinpath(*name.split("."))
            yield from filter(Path.is_file, [base.with_suffix(".py"), base / "__init__.py"])
