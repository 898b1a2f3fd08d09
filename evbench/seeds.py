"""Seeds as people write them, on the command line or in a suite."""

import re

from evbench.errors import LimitError, UsageError
from evbench.limits import MAX_TRIALS


def parse_seeds(text: str) -> list[int]:
    """Read `0,1,2` or `0-4`."""
    seeds: list[int] = []
    for item in filter(None, map(str.strip, text.split(","))):
        match = re.fullmatch(r"(\d+)(?:-(\d+))?", item)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise UsageError(
                f"seeds {text}: give whole numbers such as 0,1,2 or a range such as 0-4"
            )
        first, last = int(match[1]), int(match[2] or match[1])
        if len(seeds) + last - first >= MAX_TRIALS:
            raise LimitError(f"seeds {text} is past the limit of {MAX_TRIALS:,} trials")
        seeds += range(first, last + 1)
    return seeds
