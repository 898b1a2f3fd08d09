"""Representations made of each pixel's latest timestamps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evbench.kernels import Event, Fold


@dataclass(frozen=True)
class FourChannel(Fold):
    """Counts and latest times of ON and OFF events (EV-FlowNet)."""

    def channel_names(self) -> Sequence[str]:
        return "on_count", "off_count", "on_time", "off_time"

    @staticmethod
    def update(cell: Any, event: Event, k: Any) -> None:
        cell[event.off] += 1
        cell[2 + event.off] = event.tau
