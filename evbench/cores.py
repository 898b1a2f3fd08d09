"""How many threads this process may keep busy."""

import os
import sys


def cores() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def allowed(threads: int) -> int:
    """That many threads, but at least one and at most `OMP_NUM_THREADS`."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(threads, int(asked)) if asked.isdigit() else threads)
