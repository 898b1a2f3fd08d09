"""One plugin of each kind. Every evbench command loads this file, so it only lists names."""

from pathlib import Path

import evbench


@evbench.hookimpl
def evbench_representations():
    return {"mean-time": "evbench_example.representation:MeanTime"}


@evbench.hookimpl
def evbench_backbones():
    return {"plain-cnn": "evbench_example.backbone:PlainCnn"}


@evbench.hookimpl
def evbench_tasks():
    return {"nearest-mean": "evbench_example.task:NearestMean"}


@evbench.hookimpl
def evbench_datasets():
    return {"bars": "evbench_example.dataset:Bars"}


@evbench.hookimpl
def evbench_suites():
    return {"example": Path(__file__).with_name("suite.toml")}
