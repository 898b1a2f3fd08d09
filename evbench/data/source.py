"""A dataset as the harness uses it: listed, fingerprinted, split and decoded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

from evbench.contracts.dataset import ClassificationDataset, Dataset, Listing
from evbench.contracts.parameters import spell
from evbench.data import splits
from evbench.data.decoded import Direct, Packed
from evbench.data.division import Division, Request
from evbench.data.identity import contents_of, decoder_digest, recipe, repeated, samples_digest
from evbench.data.lists import is_unicode, read_split
from evbench.data.splits import SIDES, Split
from evbench.errors import DataError
from evbench.files import digest
from evbench.limits import check_sensor

_DEFAULT_SHARES = (4, 1)


class DataSource:
    """Lists a dataset once, and decodes nothing until a division of it is opened."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._splits: dict[int, Split] = {}
        self.listing  # noqa: B018 - a missing or malformed dataset fails here

    def __getstate__(self) -> dict[str, Any]:
        # Listing again in a worker costs less than sending every sample with every trial.
        return {"dataset": self.dataset, "_splits": {}}

    @cached_property
    def listing(self) -> Listing:
        listing = self.dataset.listing()
        _check_listing(listing, self.name)
        return listing

    @property
    def name(self) -> str:
        """What messages call it."""
        return str(self.dataset.parameters().get("root") or type(self.dataset).__name__)

    def divide(
        self,
        *,
        seed: int = 0,
        validation_share: float = 0.1,
        validation_only: bool = False,
        test_on: "DataSource | None" = None,
    ) -> Division:
        """Choose one trial's training, validation and test samples."""
        return Division(Request(self, seed, validation_share, validation_only, test_on))

    @cached_property
    def _rule(self) -> tuple[str | Path, tuple[int, ...], str | int]:
        """The dataset's `split`, `shares` and `split_seed`."""
        dataset = self.dataset
        if isinstance(dataset, ClassificationDataset):
            return dataset.split, dataset.shares, dataset.split_seed
        return "official", _DEFAULT_SHARES, 0

    @cached_property
    def _has_official_split(self) -> bool:
        return any(sample.part != "unsplit" for sample in self.listing.samples)

    @property
    def is_unsplit(self) -> bool:
        """Whether neither its authors nor the user have said how to split it."""
        return self._rule[0] == "official" and not self._has_official_split

    @property
    def follows_seed(self) -> bool:
        """Whether each trial's seed splits it anew."""
        return self._rule[2] == "trial" and (self._rule[0] == "random" or self.is_unsplit)

    def split(self, seed: int = 0) -> Split:
        """Positions in the listing, before any validation data is cut from the training data."""
        seed = seed if self.follows_seed else 0
        if seed not in self._splits:
            self._splits[seed] = self._split(seed)
        return self._splits[seed]

    def _split(self, trial_seed: int) -> Split:
        samples = self.listing.samples
        rule, shares, seed = self._rule
        if isinstance(rule, Path):
            return read_split(rule, samples)
        if rule == "official" and self._has_official_split:
            return splits.official_split(samples, self.listing.protocol)
        first = samples[0].group
        if first and all(s.group == first and s.label is None for s in samples):
            share = shares[-1] / sum(shares)
            train, test = splits.hold_out(samples, range(len(samples)), share)
            return Split(f"last {share:.0%} of the recording", train, [], test)
        if isinstance(seed, str):
            name = f"random {spell(shares)}, anew for each seed"
            return splits.random_split(samples, shares, trial_seed, name)
        return splits.random_split(samples, shares, seed, f"random {spell(shares)}, seed {seed}")

    def contents(self, positions: Sequence[int]) -> list[str]:
        """For each sample, the hashes of its files. No other sample's files are opened."""
        samples, known = self.listing.samples, self._contents
        new = [p for p in positions if samples[p].files and not known[p]]
        for position, content in zip(new, contents_of([samples[p] for p in new]), strict=True):
            known[position] = content
        return [known[position] for position in positions]

    @cached_property
    def _contents(self) -> list[str]:
        return [""] * len(self.listing.samples)

    def marks(self, positions: Sequence[int]) -> Iterator[str]:
        """Equal for byte-for-byte copies. A sample with no files to itself is known by its id."""
        samples, shared = self.listing.samples, self._shared_recordings
        maker = "" if self._has_files else digest(self._recipe)
        for position, content in zip(positions, self.contents(positions), strict=True):
            sample = samples[position]
            recording = sample.files[: self.dataset.recording_files]
            content = content and content[: len(content) * len(recording) // len(sample.files)]
            yield content if content and recording not in shared else maker + content + sample.id

    @cached_property
    def _shared_recordings(self) -> set[tuple[str, ...]]:
        """Those that hold several samples. One that is there twice is a copy as a whole."""
        count = self.dataset.recording_files
        uses = Counter(sample.files[:count] for sample in self.listing.samples)
        shared = {files for files, uses in uses.items() if uses > 1}
        return shared - repeated(shared)

    def fingerprint(self, sides: Iterable[Sequence[int]]) -> str:
        """A hash of what these samples decode to, and of which side each is on."""
        listing = self.listing
        content = [self._digest(side) for side in sides]
        return digest(content, list(listing.classes), listing.size, self._recipe)

    def _digest(self, positions: Sequence[int]) -> str:
        samples = map(self.listing.samples.__getitem__, positions)
        return samples_digest(samples, self.contents(positions))

    @cached_property
    def _has_files(self) -> bool:
        return all(sample.files for sample in self.listing.samples)

    @cached_property
    def _recipe(self) -> Any:
        return recipe(self.dataset, self._has_files)

    def stores(self, positions: Iterable[int]) -> tuple[dict[str, Packed | Direct], list[int]]:
        """A store for each official part among these samples, and each position's row in its."""
        samples = self.listing.samples
        parts: dict[str, list[int]] = defaultdict(list)
        rows = [0] * len(samples)
        for position in sorted(positions):
            members = parts[samples[position].part]
            rows[position] = len(members)
            members.append(position)
        return {part: self._store(part, members) for part, members in parts.items()}, rows

    def _store(self, part: str, positions: list[int]) -> Packed | Direct:
        dataset, listed = self.dataset, self.listing.samples
        samples = [listed[position] for position in positions]
        decoder = dataset.cached and decoder_digest(dataset, any(s.files for s in samples))
        if not decoder:
            return Direct(dataset, samples)
        # A whole part supersedes its older forms; a selection from it, only the same selection.
        whole = len(samples) == sum(sample.part == part for sample in listed)
        root = dataset.parameters().get("root")
        origin = digest(
            type(dataset).__qualname__,
            root and Path(root).resolve(),
            dataset.decoding_parameters(),
            part if whole else positions,
        )
        return Packed(dataset, samples, self._digest(positions), (decoder, self._recipe), origin)


def _check_listing(listing: Listing, name: str) -> None:
    if not listing.samples:
        raise DataError(f"{name}: the dataset has no samples")
    if listing.size:
        check_sensor(*listing.size)
    for text in {*listing.classes, *(sample.sequence for sample in listing.samples)}:
        if not is_unicode(str(text)):
            raise DataError(f"{name}: the name {text!a} is not UTF-8; rename its folder")
    seen: set[str] = set()
    parts, classes = {*SIDES, "unsplit"}, len(listing.classes)
    for sample in listing.samples:
        for field in ("id", "sequence", "group"):
            if not isinstance(value := getattr(sample, field), str):
                raise DataError(f"{name}: a Sample's {field} must be a str, not {value!r}")
        if not isinstance(sample.label, int | Integral | None):
            raise DataError(
                f"{name}: {sample.id} has label {sample.label!r}; give its place in the classes"
            )
        if sample.id in seen:
            raise DataError(f"{name}: two samples have the id {sample.id!r}")
        seen.add(sample.id)
        if sample.part not in parts:
            raise DataError(f"{name}: {sample.id} is in {sample.part!r}, which is no part")
        if sample.label is not None and not 0 <= sample.label < classes:
            raise DataError(
                f"{name}: {sample.id} has label {sample.label}, but {classes} classes are named"
            )
