"""The source behind a module: its own file, and those it imports from its package or folder."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evbench.files import digest

Import = tuple[int, str]
"""A relative level and a dotted name."""

# By module, its spec and its digest. A reload makes a new spec.
_digests: dict[str, tuple[object, str]] = {}


class Source(NamedTuple):
    code: str
    """Without comments or layout."""
    imports: list[Import]
    late_imports: list[Import]
    """Those that a function makes when it is called."""


def source_digest(module_name: str) -> str:
    """Hash a module's code with all that it imports from its own package or folder.

    Comments and layout do not count. A module with no file gives an empty string. A file
    edited while Python runs keeps its hash until its module is reloaded.
    """
    module = sys.modules.get(module_name)
    spec = getattr(module, "__spec__", None)
    if module_name not in _digests or _digests[module_name][0] is not spec:
        _digests[module_name] = spec, _read_digest(module_name, getattr(module, "__file__", None))
    return _digests[module_name][1]


def _read_digest(module_name: str, file: str | None) -> str:
    if not file or not file.endswith(".py") or not Path(file).is_file():
        return ""
    start = Path(file)
    depth = module_name.count(".") + (start.name == "__init__.py")
    package = module_name.partition(".")[0] if depth else ""
    sources = own_sources(start, start.parents[depth], package)
    return digest(sorted(source.code for source in sources.values()))


def own_sources(start: Path, root: Path, package: str = "") -> dict[Path, Source]:
    """`start` and what it imports from below `root`: all of that, or only one package."""
    sources: dict[Path, Source] = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            status = path.stat()
            sources[path] = _parse(path, (status.st_mtime_ns, status.st_size))
            waiting += _own_files(sources[path].imports, path, root, package)
    return sources


@cache
def _parse(path: Path, _version: object) -> Source:
    tree = ast.parse(path.read_bytes(), path)
    at_run_time = [node for node in tree.body if not _is_for_type_checkers(node)]
    nodes = list(ast.walk(ast.Module(at_run_time, [])))
    in_functions = (n for f in nodes if isinstance(f, ast.FunctionDef) for n in ast.walk(f))
    return Source(ast.unparse(tree), _imports(nodes), _imports(in_functions))


def _imports(nodes: Iterable[ast.AST]) -> list[Import]:
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import):
            imports += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = node.module or ""
            imports += [(node.level, base)]
            imports += [(node.level, f"{base}.{alias.name}") for alias in node.names]
    return imports


def _is_for_type_checkers(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")


def _own_files(imports: list[Import], importer: Path, root: Path, package: str) -> Iterator[Path]:
    for level, name in imports:
        top = name.partition(".")[0]
        # Beside an installed single-file plugin lies all of site-packages, which is not its own.
        own = top == package if package else root.name != "site-packages"
        if level or own:
            base = (importer.parents[level - 1] if level else root).joinpath(*name.split("."))
            yield from filter(Path.is_file, [base.with_suffix(".py"), base / "__init__.py"])
