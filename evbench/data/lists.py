"""A split as text files: train.txt, test.txt and, if wanted, validation.txt."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from posixpath import normpath, splitext

from evbench.contracts.dataset import Listing, Part, Sample
from evbench.data.splits import SIDES, Split
from evbench.errors import DataError, UsageError
from evbench.files import atomic

SIDE_NAMES: dict[str, Part] = {
    "train": "train",
    "training": "train",
    "validation": "validation",
    "valid": "validation",
    "val": "validation",
    "test": "test",
    "testing": "test",
}
_HEADINGS = {"id", "ids", "file", "files", "filename", "name", "path", "sample", "samples"}
_BETWEEN_WORDS = re.compile(r"[\s,;]+")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NAME\?|(VALUE|REF|NUM|NULL|DIV/0)!)")
_TRAILING_LABEL = re.compile(r"\s\d{1,9}$")


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a small text file that hold something, without their margins."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise DataError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        # It would pass for a comment.
        if found := _SPREADSHEET_ERROR.match(line):
            raise DataError(f"{path}, line {number}: a spreadsheet left {found[0]} for a value")
        if line.strip(",;"):
            yield number, line


def read_split(folder: Path, samples: Sequence[Sample]) -> Split:
    names = _Names(samples)
    files = _list_files(folder)
    side_of: dict[int, str] = {}
    for side, file in files.items():
        positions = list(names.positions(file))
        if not positions and side != "validation":
            raise DataError(f"{file}: it names no sample")
        for position in positions:
            if side_of.setdefault(position, side) != side:
                raise DataError(
                    f"{file}: {samples[position].id} is also in {files[side_of[position]].name}; "
                    "a sample may be on one side only"
                )
    tested = {samples[p].group: p for p, side in side_of.items() if side == "test"}
    for position, side in side_of.items():
        if side != "test" and (group := samples[position].group) and group in tested:
            raise DataError(
                f"{files[side]}: {samples[position].id} belongs with {samples[tested[group]].id} "
                f"in {files['test'].name} (both are of {group}); put them on one side"
            )
    sides = (sorted(p for p in side_of if side_of[p] == side) for side in SIDES)
    return Split(folder.resolve().name, *sides)


def write_split(folder: Path, listing: Listing, split: Split) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} already holds something; name a new or empty folder")
    if odd := [s.id for s in listing.samples if "\n" in s.id or not is_unicode(s.id)]:
        raise DataError(f"{odd[0]!a} cannot be a line of UTF-8 text; rename that file")
    with atomic(folder.resolve()) as draft:
        draft.mkdir()
        for side, positions in zip(SIDES, split.sides, strict=True):
            if positions:
                text = "".join(f"{listing.samples[position].id}\n" for position in positions)
                (draft / f"{side}.txt").write_text(text, encoding="utf-8")


def is_unicode(name: str) -> bool:
    """False for a name from the file system whose bytes are not UTF-8."""
    return not re.search("[\ud800-\udfff]", name)


def _list_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise UsageError(
            f"split={folder}: give official, random, or a folder that holds train.txt and test.txt"
        )
    files: dict[str, Path] = {}
    for file in sorted(folder.iterdir()):
        part = SIDE_NAMES.get(file.stem.lower())
        if part and file.suffix.lower() == ".txt" and files.setdefault(part, file) != file:
            raise DataError(f"{folder}: both {files[part].name} and {file.name} list {part} data")
    for side in ("train", "test"):
        if side not in files:
            raise DataError(f"{folder}: {side}.txt is missing; it lists one sample a line")
    return files


def _plain(name: str) -> str:
    return normpath(unicodedata.normalize("NFC", name.strip()).replace("\\", "/"))


class _Names:
    """Finds a sample by its id, by a longer path that ends in it, or by an end that is unique."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = samples
        self._ids = {_plain(sample.id): position for position, sample in enumerate(samples)}
        for position, sample in enumerate(samples):
            # An id keeps the published folder names, which those on disk may not.
            parts = _plain(sample.files[0]).split("/") if sample.files else [""]
            if sample.id.lower().endswith(f"/{parts[-1].lower()}"):
                self._ids.setdefault("/".join(parts[-1 - sample.id.count("/") :]), position)
        self._endings: dict[str, list[int]] = defaultdict(list)

    def positions(self, file: Path) -> Iterator[int]:
        for rank, (number, line) in enumerate(text_lines(file)):
            if (exact := self._ids.get(_plain(line))) is not None:
                yield exact
                continue
            readings = [] if line.startswith("#") else _readings(line)
            found = next(filter(None, map(self._matches, readings)), [])
            words = [_plain(word.strip('"')) for word in _BETWEEN_WORDS.split(line)]
            if readings and sum(word in self._ids for word in words if not word.isdigit()) > 1:
                raise DataError(f"{file}, line {number}: more than one sample is on this line")
            if len(found) == 1:
                yield found[0]
            elif found:
                first, second = (self._samples[position].id for position in found[:2])
                raise DataError(f"{file}, line {number}: {line!r} could be {first} or {second}")
            elif readings and not (rank == 0 and _HEADINGS & {r.lower() for r in readings}):
                raise DataError(
                    f"{file}, line {number}: the dataset has no sample {line[:200]!r}. Its ids "
                    f"look like {self._samples[0].id}; start any other line with #"
                )

    def _matches(self, name: str) -> list[int]:
        name = _plain(name)
        for ending in _endings(name):
            if ending in self._ids:
                return [self._ids[ending]]
        if not self._endings:
            for known, position in self._ids.items():
                for ending in {*_endings(known), *_endings(splitext(known)[0])}:
                    if position not in self._endings[ending][:2]:
                        self._endings[ending].append(position)
        return self._endings.get(name, [])


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _readings(line: str) -> list[str]:
    """The line, then its first column: lists often carry a label after the name."""
    line = line[: csv.field_size_limit()]
    columns = (next(csv.reader([line], delimiter=mark))[0].strip() for mark in "\t,;")
    return [line, *columns, _TRAILING_LABEL.sub("", line).strip()]
