"""Large output arrays, in memory that earlier ones have finished with.

The allocator returns large blocks to the system, and faulting them in again takes as long as the
encoding and does not get faster with threads.
"""

import math
import weakref
from collections import deque
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

_RECYCLED_BYTES = range(16 << 20, (256 << 20) + 1)
# Two, because a loop still holds its last output while it makes the next.
_spare: deque[NDArray[np.float32]] = deque(maxlen=2)


def empty(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Like `np.empty` for float32."""
    size = math.prod(shape)
    if 4 * size not in _RECYCLED_BYTES:
        return np.empty(shape, np.float32)
    memory = None
    with suppress(IndexError):
        memory = _spare.pop()
    if memory is None or len(memory) != size:
        memory = np.empty(size, np.float32)
    # Through a memoryview, every later view and tensor refers to `lease` and not to `memory`.
    lease = np.frombuffer(memory.data, np.float32)
    weakref.finalize(lease, _spare.append, memory)
    return lease.reshape(shape)
