"""From a dataset plugin to the examples of one trial. Importing this loads nothing heavy."""

from evbench.contracts.dataset import Part
from evbench.data import augmentation
from evbench.data.digests import content_digests
from evbench.data.division import Division
from evbench.data.download import Download
from evbench.data.examples import ChangedExamples
from evbench.data.layout import find_folders, subfolders
from evbench.data.lists import SIDE_NAMES, text_lines
from evbench.data.recorded import RecordedDataset
from evbench.data.source import DataSource

__all__ = [
    "SIDE_NAMES",
    "ChangedExamples",
    "DataSource",
    "Division",
    "Download",
    "Part",
    "RecordedDataset",
    "augmentation",
    "content_digests",
    "find_folders",
    "subfolders",
    "text_lines",
]
