"""Turning whatever goes wrong with a file into one message that names it."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from evbench.errors import DataError, Error, LimitError, UsageError
from evbench.limits import MAX_BLOCK_BYTES


def named(error: Error | OSError, path: str, seen: int = 0) -> Error:
    """`error`, with the file's name and how far reading came."""
    if isinstance(error, Error):
        return type(error)(f"{path}: {f'after {seen:,} events, ' if seen else ''}{error}")
    return DataError(f"{path}: {error.strerror or error}")


@contextmanager
def naming(path: str) -> Iterator[None]:
    try:
        yield
    except (Error, OSError) as error:
        raise named(error, path) from error


@contextmanager
def parsing(path: str, kind: str) -> Iterator[None]:
    """Guard a parser that meets damage with any exception it likes."""
    try:
        yield
    except (Error, PermissionError):
        raise
    except Exception as error:
        raise DataError(
            f"the file is damaged, cut short or not {kind}; it ends at byte "
            f"{os.path.getsize(path):,} ({str(error)[:200] or type(error).__name__})"
        ) from error


def check_file(path: str) -> None:
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise DataError("this is a folder or a device, not a file")
    if not status.st_size:
        raise DataError("the file is empty: it ends at byte 0")


def check_block(size: int, what: str) -> None:
    if size < 0:
        raise DataError(f"the file is damaged: {what} claims {size} bytes")
    if size > MAX_BLOCK_BYTES:
        raise LimitError(f"{what} of {size:,} bytes is past the limit of {MAX_BLOCK_BYTES:,}")


def cut_short(end: int, place: str) -> DataError:
    return DataError(f"the file is cut short: it ends at byte {end:,}, {place}")


def optional(module: str, purpose: str) -> ModuleType:
    """Import a module of the `formats` extra."""
    try:
        return import_module(module)
    except ImportError:
        raise UsageError(
            f"{purpose} needs {module}, from evbench's formats extra. "
            'In your clone of evbench, run: pip install ".[formats]"'
        ) from None
