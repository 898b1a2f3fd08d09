"""What makes samples the same: for fingerprints, for cache keys and for finding copies."""

import hashlib
import os
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from evbench.contracts.dataset import Dataset, Sample
from evbench.data.digests import content_digests
from evbench.files import digest, file_digest
from evbench.source_digests import source_digest

T = TypeVar("T")

_HARNESS = Path(__file__).parent.parent
_BATCH = 16_384


def contents_of(samples: Sequence[Sample]) -> list[str]:
    """For each sample, the hashes of its files in one string."""
    contents = []
    for start in range(0, len(samples), _BATCH):
        batch = samples[start : start + _BATCH]
        digests = content_digests(str(file) for sample in batch for file in sample.files)
        contents += ["".join([digests[str(file)] for file in sample.files]) for sample in batch]
    return contents


def repeated(recordings: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    """Those with the content of another. Only files of equal sizes are opened."""
    suspects = _alike(recordings, lambda files: tuple(map(os.path.getsize, files)))
    digests = content_digests(file for files in suspects for file in files)
    return _alike(suspects, lambda files: tuple(map(digests.get, files)))


def _alike(items: Iterable[T], trait: Callable[[T], Hashable]) -> set[T]:
    traits = {item: trait(item) for item in items}
    counts = Counter(traits.values())
    return {item for item, own in traits.items() if counts[own] > 1}


def samples_digest(samples: Iterable[Sample], contents: Iterable[str]) -> str:
    hasher = hashlib.sha256()
    for sample, content in zip(samples, contents, strict=True):
        line = f"{sample.id}\0{sample.label}\0{sample.sequence}\0{sample.group}\0{content}\n"
        hasher.update(line.encode(errors="surrogatepass"))
    return hasher.hexdigest()[:16]


def recipe(dataset: Dataset, has_files: bool) -> Any:
    """What decides a dataset's examples beside its files, with no trace of where those lie."""
    parameters = dataset.decoding_parameters()
    files = {k: str(v) for k, v in parameters.items() if isinstance(v, Path) and v.is_file()}
    digests = content_digests(files.values())
    contents = {name: digests[file] for name, file in files.items()}
    if has_files:
        return {k: v.name if isinstance(v, Path) else v for k, v in parameters.items()} | contents
    paths = {k: v.resolve() for k, v in dataset.parameters().items() if isinstance(v, Path)}
    paths.pop("split", None)
    return type(dataset).__qualname__, parameters | paths | contents, _own_source(type(dataset))


def decoder_digest(dataset: Dataset, has_files: bool) -> str | None:
    """A hash of the code between a sample and its pack; None if the source cannot be seen."""
    cls = type(dataset)
    if not _own_source(cls):
        return None
    modules = {base.__module__ for base in cls.__mro__} - {"builtins"}
    plugins = sorted(source_digest(name) for name in modules if not name.startswith("evbench."))
    return digest(cls.__qualname__, plugins, _harness_digest(has_files), sys.byteorder)


def _own_source(cls: type) -> str:
    return source_digest(cls.__module__) if cls.__module__ in sys.modules else ""


@cache
def _harness_digest(with_readers: bool) -> str:
    files = [_HARNESS / "events.py", _HARNESS / "data" / "pack.py"]
    if with_readers:
        files += [_HARNESS / "columns.py", *sorted((_HARNESS / "io").rglob("*.py"))]
    return digest([file_digest(file) for file in files])
