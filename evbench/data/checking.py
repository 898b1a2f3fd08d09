"""Reading a whole dataset to say what is in it and what is wrong with it."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from evbench.contracts.dataset import Sample
from evbench.data.decoded import load
from evbench.data.division import Progress
from evbench.data.examples import Size, check_fit
from evbench.data.leakage import SKETCH_SIZE, Neighbours, find_neighbours, sketch
from evbench.data.source import DataSource
from evbench.data.splits import SIDES
from evbench.errors import Error
from evbench.events import Events

_NUMBER = re.compile("[0-9]+")


@dataclass
class Findings:
    split: str
    counts: dict[str, Counter[str]]
    """By side, the samples of each class or sequence."""
    left_out: Counter[str]
    sensors: Counter[Size] = field(default_factory=Counter)
    events: list[int] = field(default_factory=list)
    durations: list[int] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """One message a sample."""
    duplicates: list[tuple[str, str]] = field(default_factory=list)
    """The ids of a held-out sample and of one on an earlier side that has the same events."""
    neighbours: Neighbours | None = None

    @property
    def leaks(self) -> bool:
        return bool(self.duplicates or (self.neighbours and self.neighbours.leaks))


def check(source: DataSource, seed: int = 0, progress: Progress = lambda *_: None) -> Findings:
    """Decode every sample of the split from its files. One bad file does not stop it."""
    listing, split = source.listing, source.split(seed)
    samples, total = listing.samples, sum(map(len, split.sides))
    counts = {
        side: Counter(_category(samples[position], listing.classes) for position in positions)
        for side, positions in zip(SIDES, split.sides, strict=True)
    }
    findings = Findings(split.name, counts, Counter(listing.left_out))
    findings.left_out["samples outside the split"] = len(samples) - total
    sketches = np.zeros((len(samples), SKETCH_SIZE), np.float32)
    earlier: dict[bytes, int] = {}
    for positions in split.sides:
        seen = {}
        for position in positions:
            if events := _read(source, samples[position], findings):
                sketches[position], mark = sketch(events), _mark(events)
                seen[mark] = position
                if mark in earlier:
                    findings.duplicates.append((samples[position].id, samples[earlier[mark]].id))
            progress(len(findings.events) + len(findings.unreadable), total)
        earlier |= seen

    usable = sketches.sum(axis=1) > 0
    train = np.array([p for p in (*split.train, *split.validation) if usable[p]], np.int64)
    test = np.array([p for p in split.test if usable[p]], np.int64)
    if len(train) and len(test):
        labels = np.array([sample.label or 0 for sample in samples])
        findings.neighbours = find_neighbours(sketches, labels, _ranks(samples), train, test)
    return findings


def _category(sample: Sample, classes: Sequence[str]) -> str:
    return sample.sequence or "all" if sample.label is None else classes[sample.label]


def _read(source: DataSource, sample: Sample, findings: Findings) -> Events | None:
    try:
        example = load(source.dataset, sample)
        events = example.events
        if source.listing.size:
            check_fit(sample, (events.width, events.height), source.listing.size)
    except (Error, OSError) as error:
        findings.unreadable.append(str(error))
        return None
    findings.sensors[events.width, events.height] += 1
    findings.events.append(len(events))
    findings.durations.append(events.duration)
    findings.left_out.update(example.left_out)
    return events


def _mark(events: Events) -> bytes:
    """Equal for the same events, in whatever format and from whatever time origin."""
    hasher = hashlib.sha256()
    for column in (events.x, events.y, events.t - events.t[0], events.p):
        hasher.update(column.data)
    return hasher.digest()


def _ranks(samples: Sequence[Sample]) -> NDArray[np.int64]:
    """Each sample's place by class and then by file number, whatever part it was put in."""

    def place(position: int) -> tuple[object, ...]:
        sample = samples[position]
        if not sample.files or sample.label is None:
            return sample.label or 0, "", [], position
        name = sample.id if sample.part == "unsplit" else _without_part(sample.id)
        return sample.label, _NUMBER.sub("", name), [*map(int, _NUMBER.findall(name))], position

    return np.argsort(sorted(range(len(samples)), key=place))


def _without_part(name: str) -> str:
    folder, _, rest = name.partition("/")
    return rest if rest and any(side in folder.lower() for side in SIDES) else name
