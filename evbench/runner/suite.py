"""Suites: experiments written down as TOML."""

import tomllib
from dataclasses import replace
from pathlib import Path

from evbench import registry
from evbench.runner.experiment import Experiment


def load_suite(name: str, options: Experiment) -> list[Experiment]:
    """The experiments of a registered suite or a TOML file, narrowed by `options`."""
    path = Path(
        name if name.endswith(".toml") else registry.installed().entry("suite", name).target
    )
    table = tomllib.loads(path.read_text("utf-8-sig"))
    shared = {key: table[key] for key in ("representations", "backbones", "seeds") if key in table}
    given = {key: value for key, value in vars(options).items() if value}
    return [replace(Experiment(**shared | block), **given) for block in table["run"]]
