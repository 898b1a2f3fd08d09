"""Where evbench keeps its files, and how it writes them so that a crash damages none."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

DEFAULT_RESULTS = Path("results/local")


def cache_folder(name: str) -> Path:
    """A folder in the user's cache, which `EVBENCH_CACHE` moves."""
    folder = Path(os.environ.get("EVBENCH_CACHE") or platformdirs.user_cache_dir("evbench")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; on success it becomes `target`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        for file in draft.rglob("*") if draft.is_dir() else [draft]:
            if file.is_file():
                _flush(file)
        draft.replace(target)
    except OSError as error:
        if draft.name not in (name := str(error.filename)):
            raise
        # The user knows nothing of the draft.
        raise OSError(error.errno, error.strerror, name.replace(draft.name, target.name)) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        with suppress(OSError):
            draft.unlink()


def _flush(file: Path) -> None:
    # Without this a power cut can leave the new name on an empty file.
    with file.open("r+b") as stream:
        os.fsync(stream.fileno())


def write_atomically(target: Path, content: bytes) -> None:
    with atomic(target) as draft:
        draft.write_bytes(content)


def digest(*values: object) -> str:
    """A short, stable hash of JSON-like values."""
    text = json.dumps(values, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
