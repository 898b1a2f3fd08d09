"""Representations that count events and ignore their times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evbench.kernels import Event, Fold


@dataclass(frozen=True)
class TwoChannel(Fold):
    """Counts of ON and of OFF events."""

    def channel_names(self) -> Sequence[str]:
        return "on", "off"

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[event.off] += 1


@dataclass(frozen=True)
class Occupancy(Fold):
    """1 where a pixel had any event."""

    def channel_names(self) -> Sequence[str]:
        return ("occupancy",)

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[0] = 1
