"""Reading recordings. A format's decoder is imported when a file of that format is opened."""

from evbench.io.formats import is_clutter, is_recording, list_recordings
from evbench.io.options import ReadOptions
from evbench.io.reading import read, read_chunks, read_windows

__all__ = [
    "ReadOptions",
    "is_clutter",
    "is_recording",
    "list_recordings",
    "read",
    "read_chunks",
    "read_windows",
]
