"""How a plugin appears in a record: what it is, wherever its files happen to lie."""

from pathlib import Path

from evbench import spec
from evbench.contracts.dataset import Dataset
from evbench.contracts.identity import code_digest, storable
from evbench.contracts.plugin import Plugin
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
