"""The source behind a module: its own file, and those it imports from its package or folder."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

OWN_PACKAGES = frozenset({"evbench", "evbench_plugins"})

Import = tuple[int, str]
"""A relative level and a dotted name."""


class Source(NamedTuple):
    code: str
    """Without comments or layout."""
    imports: list[Import]
    late_imports: list[Import]
    """Those that a function makes when it is called."""


def name_of(path: Path, root: Path) -> str:
    return ".".join(Path(relpath(path, root)).with_suffix("").parts).removesuffix(".__init__")


def own_sources(start: Path, root: Path, package: str = "") -> dict[Path, Source]:
    """`start` and what it imports from below `root`: all of that, or only one package."""
    sources: dict[Path, Source] = {}
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = _parse(path.read_bytes(), path)
            waiting += _own_files(sources[path].imports, path, root, package)
    return sources


@cache
def _parse(content: bytes, path: Path) -> Source:
    tree = ast.parse(content, path)
    at_run_time = [node for node in tree.body if not _is_for_type_checkers(node)]
    nodes = list(ast.walk(ast.Module(at_run_time, [])))
    in_functions = (n for f in nodes if isinstance(f, ast.FunctionDef) for n in ast.walk(f))
    return Source(ast.unparse(tree), _imports(nodes), _imports(in_functions))


def _imports(nodes: Iterable[ast.AST]) -> list[Import]:
    imports = []
    for node in nodes:
        if isinstance(node, ast.Import):
            for alias in node.names:  # `import a.b` gives the use of `a` as well
                imports += [(0, name) for name in accumulate(alias.name.split("."), "{}.{}".format)]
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
