"""localization: how well an edge detector finds the object in a representation."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from evbench import (
    Backbone,
    ClassificationDataset,
    DataError,
    Dataset,
    Events,
    Example,
    Examples,
    Metric,
    Outcome,
    Representation,
    Score,
    Task,
    Trial,
    UsageError,
)

# Left, top, right and bottom, in pixel edges.
Box = Sequence[float]

WHITE_PERCENTILE = 99
BLUR = (7, 7)
CANNY_THRESHOLDS = (50, 100)
SMALLEST_AREA = 100


@dataclass(frozen=True, kw_only=True)
class Localization(Task):
    """IoU of the largest outline in the picture of a representation. It trains nothing.

    The score is the mean over classes, and the floor is the mean training box. `on=all` scores the
    training samples too. To score the start of each recording, give the dataset `first_events` or
    `first_us`. It needs OpenCV: pip install '.[vision]' in evbench's checkout.
    """

    metrics: ClassVar[tuple[Metric, ...]] = (Metric("iou", "", "higher"),)
    needs: ClassVar[frozenset[str]] = frozenset({"box"})
    has_floor: ClassVar[bool] = True

    on: Literal["held-out", "all"] = "held-out"

    def check_dataset(self, dataset: Dataset, name: str) -> None:
        super().check_dataset(dataset, name)
        if isinstance(dataset, ClassificationDataset) and (
            dataset.window_us or dataset.window_events
        ):
            raise UsageError(
                f"the boxes of {name} hold at the start of a recording, not in later windows; "
                "cut it with first_us or first_events"
            )
        if not find_spec("cv2"):
            raise UsageError(
                "localization needs OpenCV: pip install '.[vision]' in evbench's checkout"
            )

    def run(
        self, trial: Trial, representation: Representation, backbone: Backbone | None
    ) -> Outcome:
        return self._score(trial, lambda events: find_box(grey(representation(events))))

    def floor(self, trial: Trial) -> Outcome:
        train = trial.data.train
        boxes = [box for index in range(len(train)) if (box := _annotation(train[index]))]
        mean = np.mean(boxes, axis=0).tolist() if boxes else None
        return self._score(trial, lambda events: mean or (0, 0, events.width, events.height))

    def _sides(self, trial: Trial) -> list[Examples]:
        data = trial.data
        whole = self.on == "all" and not data.tested_elsewhere
        return [data.train, data.validation, data.test] if whole else [data.held_out]

    def _score(self, trial: Trial, locate: Callable[[Events], Box | None]) -> Outcome:
        rows = [(side, index) for side in self._sides(trial) for index in range(len(side))]
        scored: dict[int, tuple[int | None, float]] = {}
        for row, (side, index) in enumerate(rows):
            example = side[index]
            if truth := _annotation(example):
                found = locate(example.events)
                scored[row] = side.samples[index].label, iou(found, truth) if found else 0.0
            trial.progress(row + 1, len(rows))
        if not scored:
            raise DataError(
                "no sample has a box; put the dataset's annotations beside its recordings"
            )
        sizes = Counter(label for label, _ in scored.values())
        # Weighted so that their plain mean, which reports resample, is the mean over classes.
        weighted = {
            row: value * len(scored) / (len(sizes) * sizes[label])
            for row, (label, value) in scored.items()
        }
        per_sample = [
            round(weighted[row], 5) if row in weighted else None for row in range(len(rows))
        ]
        return Outcome(
            [Score("iou", math.fsum(weighted.values()) / len(weighted))],
            per_sample={"iou": per_sample},
            details={"left_out": {"samples without a box": len(rows) - len(scored)}},
        )


def _annotation(example: Example) -> Box | None:
    box = example.targets["box"]
    return box.tolist() if np.isfinite(box).all() else None


def grey(image: NDArray[Any]) -> NDArray[np.uint8]:
    """The sum of the channels' magnitudes, scaled so that a few hot pixels cannot darken it."""
    magnitude: NDArray[np.float64] = np.abs(image).sum(axis=0, dtype=np.float64)
    if not np.isfinite(magnitude).all():
        raise DataError("the representation gave NaN or infinite values")
    if magnitude.any():
        magnitude *= 255 / np.percentile(magnitude[magnitude > 0], WHITE_PERCENTILE)
    return magnitude.clip(0, 255).round().astype(np.uint8)


def find_box(picture: NDArray[np.uint8]) -> Box | None:
    """The largest upright box around an outer contour of the picture's edges."""
    import cv2

    edges = cv2.Canny(cv2.GaussianBlur(picture, BLUR, 0), *CANNY_THRESHOLDS)
    closed = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    upright = [cv2.boundingRect(c) for c in contours if cv2.contourArea(c) >= SMALLEST_AREA]
    return max(((x, y, x + w, y + h) for x, y, w, h in upright), key=_area, default=None)


def iou(a: Box, b: Box) -> float:
    shared = _area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared / (_area(a) + _area(b) - shared) if shared else 0.0


def _area(box: Box) -> float:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])
