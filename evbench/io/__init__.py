"""Reading recordings. A format's decoder is imported when a file of that format is opened."""

from evbench.io.formats import is_clutter, is_recording, list_recordings
from evbench.io.frames import Frame, read_frames
from evbench.io.hdf5 import Hdf5Recording, open_hdf5
from evbench.io.hdf5_array import Hdf5Array
from evbench.io.options import ReadOptions
from evbench.io.reading import read, read_chunks, read_windows, stated_size

__all__ = [
    "Frame",
    "Hdf5Array",
    "Hdf5Recording",
    "ReadOptions",
    "is_clutter",
    "is_recording",
    "list_recordings",
    "open_hdf5",
    "read",
    "read_chunks",
    "read_frames",
    "read_windows",
    "stated_size",
]
