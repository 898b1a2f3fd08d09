import ast
import importlib
from pathlib import Path

import pytest

import evbench
import evbench_plugins

PUBLIC = {"evbench"} | {
    f"evbench.{name}"
    for name in (
        "data",
        "errors",
        "files",
        "io",
        "kernels",
        "limits",
        "pictures",
        "timing",
        "training",
    )
}


def imports_of_the_harness():
    for path in Path(evbench_plugins.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "evbench":
                yield from ((path.name, node.module, alias.name) for alias in node.names)


def test_built_in_plugins_use_only_public_names():
    def is_public(module, name):
        exported = getattr(importlib.import_module(module), "__all__", None)
        return module in PUBLIC and (name in exported if exported else not name.startswith("_"))

    found = list(imports_of_the_harness())
    assert found
    assert [entry for entry in found if not is_public(*entry[1:])] == []


@pytest.mark.parametrize("name", evbench.__all__)
def test_every_exported_name_loads(name):
    assert getattr(evbench, name)
