"""The failures evbench expects. Each message gives the cause and any remedy."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """Base of every expected failure."""


class UsageError(Error, ValueError):
    """A name, parameter or combination of them is wrong."""


class DataError(Error, ValueError):
    """Events, a file or a dataset cannot be used as they are."""


class MissingDataError(DataError):
    """A dataset is not on this machine."""


class LimitError(Error, ValueError):
    """An input is past one of the limits in `evbench.limits`."""


class TrainingError(Error):
    """Training diverged."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Word the near matches of `name`, or else every choice."""
    choices = sorted(known)
    if near := difflib.get_close_matches(name.lower(), choices, n=3):
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from: {', '.join(choices)}."
