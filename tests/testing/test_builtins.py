"""Every built-in plugin passes the checks that a third party's must."""

import pytest

from evbench import registry, testing
from evbench.contracts.dataset import Dataset
from evbench.spec import single
from tests import flow_layouts, layouts

REQUIRED = {"timm": "timm:model=test_convnext"}
SMALL = {"next-frame": "next-frame:width=2:crop=16"}


def builtins(kind):
    entries = registry.installed().entries[kind].values()
    return [entry.name for entry in entries if entry.package == "evbench"]


@pytest.mark.parametrize("name", builtins("representation"))
def test_representation(name):
    testing.check_representation(name)


@pytest.mark.parametrize("name", builtins("backbone"))
def test_backbone(name):
    testing.check_backbone(REQUIRED.get(name, name))


@pytest.mark.parametrize("name", builtins("task"))
def test_task(name):
    testing.check_task(SMALL.get(name, name))


@pytest.mark.parametrize("name", builtins("dataset"))
def test_dataset(name, tmp_path):
    if not name.startswith("sim-"):
        writer = "write_" + {"davis": "ijrr", "recordings": "folder"}.get(name, name).replace(
            "-", "_"
        )
        (getattr(layouts, writer, None) or getattr(flow_layouts, writer))(tmp_path)
        name = f"{name}:root={tmp_path}"
    results = list(testing.results(single(Dataset, name).plugin))
    assert [result for result in results if result.failure or result.skipped] == []
