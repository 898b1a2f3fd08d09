"""DVS128 Gesture: long recordings, with the gestures in them marked in a table."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import evbench
from evbench import ClassificationDataset, DataError, Events, Example, Listing, Sample
from evbench.data import Part, RecordedDataset, find_folders, text_lines
from evbench.limits import MAX_TIMESTAMP_US
from evbench_plugins.datasets.class_folders import names_in, not_found

SIDE = 128
CLASSES = (
    "hand_clapping",
    "right_hand_wave",
    "left_hand_wave",
    "right_arm_clockwise",
    "right_arm_counter_clockwise",
    "left_arm_clockwise",
    "left_arm_counter_clockwise",
    "arm_roll",
    "air_drums",
    "air_guitar",
    "other_gestures",
)
PUBLISHED_RECORDINGS = 122
_LAST_TRAINING_USER = 23
_TRIAL = re.compile(r"user([0-9]+)_.*\.aedat")
_COLUMNS = ("class", "start", "end")
_NUMBER = re.compile(r"\+?([0-9]{1,19}(?:[.,]0{1,2})?|[0-9](?:[.,][0-9]{1,20})?e\+?[01]?[0-9])")


@dataclass(frozen=True, kw_only=True)
class DvsGesture(RecordedDataset, ClassificationDataset):
    """Hand and arm gestures of 29 people: 128×128, 11 classes, about 6 s a sample.

    By Amir and others at IBM (2017). `root` holds userNN_<light>.aedat and their _labels.csv, or
    is DvsGesture.tar.gz. Users 1 to 23 train and the rest test. In every split, a user stays on
    one side. A flip would turn left into right, so only shifts are allowed.
    """

    augmentations: ClassVar[frozenset[str]] = frozenset({"shift"})
    obtain: ClassVar[str] = (
        "IBM offers DvsGesture.tar.gz at "
        "https://ibm.ent.box.com/s/3hiq58ww1pbbjrinh367ykfdf60xsfm8."
    )

    def listing(self) -> Listing:
        root = self.folder()
        folder = next(find_folders(root, lambda folder: bool(_trials(folder))), None)
        if folder is None:
            raise not_found(root, "user01_fluorescent.aedat and user01_fluorescent_labels.csv")
        trials, parts = _trials(folder), _listed_parts(folder)
        tables = {name.lower(): folder / name for name in names_in(folder, ".csv")}
        samples: list[Sample] = []
        left_out: Counter[str] = Counter()
        for trial, (user, recording) in trials.items():
            by_user: Part = "train" if user <= _LAST_TRAINING_USER else "test"
            part = parts.get(trial) if parts else by_user
            if part is None:
                left_out["recordings in neither list of trials"] += 1
                continue
            if not (table := tables.get(f"{trial}_labels.csv")):
                raise DataError(
                    f"{recording}: its table of gestures, {trial}_labels.csv, is missing"
                )
            for number, (start, end, label) in enumerate(sorted(set(_gestures(table)))):
                if end <= start:
                    left_out["gestures that end before they start"] += 1
                    continue
                # The id holds the interval, so that the table's spelling is no part of the data.
                name = f"{trial}/{number:02}_{start}-{end}"
                files, span = (str(recording),), (start, end)
                samples.append(Sample(name, part, label, "", f"user{user:02}", files, span))
        tested = {sample.group for sample in samples if sample.part == "test"}
        if both := sorted(tested & {sample.group for sample in samples if sample.part == "train"}):
            raise DataError(f"{folder}: both lists of trials name {both[0]}; keep a user to one")
        subset = len(trials) < PUBLISHED_RECORDINGS
        return Listing(samples, CLASSES, (SIDE, SIDE), subset=subset, left_out=left_out)

    def load(self, sample: Sample) -> Example:
        status = os.stat(sample.files[0])
        recording = _recording(sample.files[0], status.st_size, status.st_ctime_ns)
        if not len(events := recording.between(*sample.source)):
            raise DataError(
                f"{sample.files[0]}: it has no events for gesture {sample.id}; it may be cut short"
            )
        return Example(events)


@lru_cache(maxsize=1)
def _recording(path: str, *_version: int) -> Events:
    """Kept, because a dozen samples in a row come from one file."""
    return evbench.read(path, width=SIDE, height=SIDE)


def _trials(folder: Path) -> dict[str, tuple[int, Path]]:
    """The user and the file of each recording, by its name."""
    return {
        name.lower().removesuffix(".aedat"): (int(match[1]), folder / name)
        for name in sorted(names_in(folder, ".aedat"), key=str.lower)
        if (match := _TRIAL.fullmatch(name.lower()))
    }


def _listed_parts(folder: Path) -> dict[str, Part]:
    """The part of each trial, if both of the authors' lists are there."""
    found = {name.lower(): folder / name for name in names_in(folder, ".txt")}
    parts: dict[str, Part] = {}
    sides: tuple[Part, ...] = ("train", "test")
    for part in sides:
        if not (file := found.get(f"trials_to_{part}.txt")):
            return {}
        for number, line in text_lines(file):
            trial = line.strip("\"',; ").lower().removesuffix(".aedat")
            if trial.startswith("user") and parts.setdefault(trial, part) != part:
                raise DataError(f"{file}, line {number}: {line} is also listed for training")
    return parts


def _whole_number(cell: str) -> int | None:
    if not _NUMBER.fullmatch(cell):
        return None
    value = Decimal(cell.replace(",", "."))
    # 8.0E+07 is a time that a spreadsheet has rounded.
    rounded = value.adjusted() >= len(value.as_tuple().digits)
    return None if rounded or value % 1 else int(value)


def _gestures(table: Path) -> Iterator[tuple[int, int, int]]:
    """The start, end and label of each row."""
    order, width, rows = None, 3, 0
    for number, line in text_lines(table):
        if line.startswith("#"):
            continue
        marks = next((mark for mark in "\t;," if mark in line), r"\s+")
        cells = [cell.strip(" \"'").lower() for cell in re.split(marks, line)]
        named = [[i for i, cell in enumerate(cells) if cell.startswith(c)] for c in _COLUMNS]
        if all(len(places) == 1 for places in named):
            order, width = [places[0] for places in named], sum(map(bool, cells))
            continue
        found = [_whole_number(cells[i]) for i in order or range(3) if i < len(cells)]
        values = [value for value in found if value is not None]
        whole = len(values) == 3 and sum(map(bool, cells)) <= width
        if whole and 1 <= values[0] <= len(CLASSES) and max(values) <= MAX_TIMESTAMP_US:
            rows += 1
            yield values[1], values[2], values[0] - 1
        elif order or rows or cells[0][:1].isdigit():  # anything else is a title
            raise DataError(
                f"{table}, line {number}: {line[:200]!r} is not a class from 1 to {len(CLASSES)} "
                "with a start and an end in whole microseconds"
            )
    if not rows:
        raise DataError(f"{table}: it lists no gestures under class,startTime_usec,endTime_usec")
