"""Invented records that exercise every part of a report."""

import numpy as np

from evbench.contracts.task import Metric, Score
from evbench.pictures import channel_picture, flow_picture
from evbench.runner.record import GALLERY, DataInfo, Published, SuiteInfo
from tests.report.records import ACCURACY, AEE, plugin, record, timed

NAMES = ("evrep", "voxel:bins=5", "acdf", "four-channel", "time-surface")
CLASSES = ("circle", "square", "triangle", "star")
OUTLIERS = Metric("outliers", "%", "lower")
SIMULATED = DataInfo("by scene", "5eed", {"train": 400, "test": 100}, simulated=True)


def classified(name, skill, seed, classes=CLASSES, samples=400, epochs=12, **fields):
    rng = np.random.default_rng([seed, round(1000 * skill)])
    true = np.arange(samples) % len(classes)
    guess = np.where(rng.random(samples) < skill, true, rng.integers(len(classes), size=samples))
    pairs, counts = np.unique(np.c_[true, guess], axis=0, return_counts=True)
    outcome = {
        "per_sample": {"accuracy": (true == guess).astype(float).tolist()},
        "details": {"classes": list(classes), "confusion": np.c_[pairs, counts].tolist()},
        "curve": [
            {"epoch": e, "loss": 1.2 - skill + 1 / e, "val_accuracy": skill * (1 - 0.6**e)}
            for e in range(1, epochs + 1)
        ],
        "pictures": fields.pop("pictures", {}),
    }
    return record(name, (true == guess).mean(), seed, outcome=outcome, **fields)


def example(names=NAMES, text="Table II", classes=CLASSES):
    """`text` goes wherever else a user's or a plugin's words can."""
    v, u = np.mgrid[-1:1:32j, -1:1:32j]
    gallery = {GALLERY: channel_picture(np.stack([u, v**2]), ["signed", "count"], side=96)}
    flow = flow_picture({"true": np.stack([u, v]), "predicted": np.stack([u, v / 2])}, side=96)
    published = [Published(text, "A", "accuracy", 0.95, representation=names[0])]
    suite = SuiteInfo(text, text, [text], [*published, Published(text, text, "accuracy", 0.81)])
    data = DataInfo(text, "f00d", {"train": 900, "test": 400}, subset=True, left_out={text: 3})
    shapes = {"suite": suite, "data": data, "dataset": text}
    flows = {"task": plugin("flow"), "dataset": "scenes", "data": SIMULATED, "metric": AEE}
    records = [record("floor", 0.25, **shapes), record("floor", 3.1, **flows)]
    records.append(record("broken", error=text, **shapes))
    for rank, name in enumerate(names):
        records.append(timed(name, 0.9 * 3.0 ** -(rank * 3 % 5), dataset=text))
        skill = 0.92 - 0.012 * rank**2
        for seed in range(5):
            records.append(classified(name, skill, seed, classes, pictures=gallery, **shapes))
            records.append(classified(name, skill - 0.1, seed, dataset="digits"))
            error = 1 + 0.2 * rank + 0.01 * ((seed + rank) % 3)
            scores = [Score("aee", error + i / 5, s) for i, s in enumerate(["indoor", text])]
            outcome = {"scores": [*scores, Score("outliers", 9 * error)], "pictures": {text: flow}}
            records.append(
                record(name, error, seed, outcome=outcome, metrics=[AEE, OUTLIERS], **flows)
            )
        levels = [
            Score(ACCURACY.name, skill / (1 + level * (rank + kind + 1) / 9), f"{noise}={level}")
            for kind, noise in enumerate(["background", "hot", "dropout", "jitter"])
            for level in (0, 0.25, 0.5, 1)
        ]
        records.append(record(name, skill, task=plugin("robustness"), outcome={"scores": levels}))
        searched = {"validation_only": True, "outcome": {"scores": [Score("val_accuracy", skill)]}}
        records += [record(name, backbone=plugin(b), **searched) for b in ("eff", text)]
    return records
