"""Saves training state between epochs, so that an interrupted trial continues where it was."""

import io
import time
from pathlib import Path
from typing import Any

import torch

from evbench.files import write_atomically

# Epochs so short that saving would cost more than a hundredth of the time are saved less often.
_WORK_PER_SAVE = 100
_SHORTEST_INTERVAL_S = 2.0


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._due = time.monotonic() + _SHORTEST_INTERVAL_S

    def load(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        state: dict[str, Any] = torch.load(self.path, map_location="cpu", weights_only=True)
        return state

    def save_if_due(self, state: dict[str, Any]) -> None:
        began = time.monotonic()
        if began >= self._due:
            buffer = io.BytesIO()
            torch.save(state, buffer)
            write_atomically(self.path, buffer.getvalue())
            cost = time.monotonic() - began
            self._due = began + max(_SHORTEST_INTERVAL_S, _WORK_PER_SAVE * cost)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
