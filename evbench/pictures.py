"""Labelled PNG pictures of representations and flow fields, small enough to keep in a record."""

import colorsys
import io
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from evbench.errors import UsageError

__all__ = ["channel_picture", "flow_picture", "stack_pictures"]

Colour = tuple[int, ...]
Plane = NDArray[Any]

# Pictures are drawn in palette indices. The first run from paper to ink, so text comes out smooth.
_INK = 15
_UNKNOWN = 16
_SCALE = 17
_SHADES = 15
_HUES, _SPEEDS = 24, 8

_GAP, _LINE = 6, 15
_NARROWEST_CELL = 84
_SMALLEST_SIDE = 16
# One hot pixel must not wash out the rest.
_SATURATED_PERCENTILE = 99


def channel_picture(
    image: Plane,
    names: Sequence[str],
    *,
    side: int = 136,
    max_bytes: int | None = 20_000,
    title: str = "",
) -> bytes:
    """Each channel of a (C, H, W) image on its own scale: blue above zero, red below.

    A tile's longer side is at most `side` pixels, and shrinks, to no less than 16, until the
    file fits `max_bytes`.
    """
    image = np.asarray(image)
    if image.ndim != 3 or len(image) != len(names) or not image.size:
        raise UsageError(f"{len(names)} channel names do not fit an image of shape {image.shape}")
    labels = [(name, _value_range(plane)) for name, plane in zip(names, image, strict=True)]
    zero = (243, 244, 246)
    palette = _ramp((178, 24, 43), zero, _SHADES)[:-1] + _ramp(zero, (16, 62, 140), _SHADES)

    def draw(side: int) -> bytes:
        tiles = [_channel_tile(_resized(plane, side)) for plane in image]
        return _grid(tiles, labels, title, palette)

    return _within(max_bytes, side, draw)


def flow_picture(
    flows: Mapping[str, Plane], *, side: int = 192, max_bytes: int | None = 20_000
) -> bytes:
    """(2, H, W) flow fields on one scale: hue for direction, strength for speed, grey for NaN."""
    fields = [np.asarray(flow, dtype=np.float32) for flow in flows.values()]
    if not fields or any(flow.ndim != 3 or len(flow) != 2 or not flow.size for flow in fields):
        raise UsageError(f"flow fields have shape (2, H, W), not {[f.shape for f in fields]}")
    fastest = _saturation(np.concatenate([np.hypot(*flow).ravel() for flow in fields]))
    labels = [(caption, "") for caption in flows] + [("key", f"rim: {fastest:.3g} px")]
    palette = [
        tuple(round(245 * part) for part in colorsys.hsv_to_rgb(hue / _HUES, speed / _SPEEDS, 1))
        for hue in range(_HUES)
        for speed in range(_SPEEDS + 1)
    ]

    def draw(side: int) -> bytes:
        tiles = [_flow_tile(*(_resized(part, side) / fastest for part in flow)) for flow in fields]
        return _grid([*tiles, _flow_key(min(64, *tiles[0].shape))], labels, "", palette)

    return _within(max_bytes, side, draw)


def stack_pictures(pictures: Sequence[bytes]) -> bytes:
    """One PNG of several, each below the last."""
    images = [Image.open(io.BytesIO(picture)) for picture in pictures]
    size = max(image.width for image in images), sum(image.height for image in images)
    canvas = Image.new("RGB", size, "white")
    top = 0
    for image in images:
        canvas.paste(image, (0, top))
        top += image.height
    return _png(canvas)


def _within(max_bytes: int | None, side: int, draw: Callable[[int], bytes]) -> bytes:
    picture = draw(side)
    while max_bytes and len(picture) > max_bytes and side > _SMALLEST_SIDE:
        side = max(_SMALLEST_SIDE, int(0.95 * side * math.sqrt(max_bytes / len(picture))))
        picture = draw(side)
    return picture


def _resized(plane: Plane, side: int) -> Plane:
    """Enlarge by a whole factor, or shrink by averaging the known values."""
    height, width = plane.shape
    plane = np.where(np.isfinite(plane), plane, np.nan).astype(np.float32)
    if zoom := side // max(height, width):
        return plane.repeat(zoom, axis=0).repeat(zoom, axis=1)
    size = [max(1, round(length * side / max(height, width))) for length in (width, height)]
    total, known = (
        np.asarray(Image.fromarray(part).resize(size, Image.Resampling.BOX))
        for part in (np.nan_to_num(plane), np.isfinite(plane).astype(np.float32))
    )
    return np.asarray(total / np.where(known > 0, known, np.nan))


def _saturation(magnitudes: Plane) -> float:
    present = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return float(np.percentile(present, _SATURATED_PERCENTILE)) if present.size else 1.0


def _value_range(plane: Plane) -> str:
    known = plane[np.isfinite(plane)]
    return f"{known.min():.3g} to {known.max():.3g}" if known.size else "no values"


def _channel_tile(plane: Plane) -> Plane:
    share = np.clip(plane / _saturation(np.abs(plane)), -1, 1)
    # Rounding away from zero keeps a lone event visible.
    shade = np.sign(share) * np.ceil(np.abs(share) * _SHADES)
    return np.asarray(np.nan_to_num(_SCALE + _SHADES + shade, nan=_UNKNOWN), dtype=np.uint8)


def _flow_tile(u: Plane, v: Plane) -> Plane:
    hue = np.round(np.arctan2(v, u) / math.tau * _HUES) % _HUES
    speed = np.round(np.minimum(np.hypot(u, v), 1) * _SPEEDS)
    index = _SCALE + np.where(speed == 0, 0, hue * (_SPEEDS + 1) + speed)
    return np.asarray(np.nan_to_num(index, nan=_UNKNOWN), dtype=np.uint8)


def _flow_key(side: int) -> Plane:
    u, v = np.meshgrid(np.linspace(-1, 1, side), np.linspace(-1, 1, side))
    return np.where(np.hypot(u, v) <= 1, _flow_tile(u, v), np.uint8(0))


def _ramp(start: Colour, end: Colour, steps: int) -> list[Colour]:
    return [tuple(map(round, colour)) for colour in np.linspace(start, end, steps + 1)]


def _grid(
    tiles: Sequence[Plane], labels: Sequence[tuple[str, str]], title: str, palette: list[Colour]
) -> bytes:
    font, title_font = ImageFont.load_default(12), ImageFont.load_default(15)
    title = " ".join(title.split())
    labels = [(" ".join(name.split())[:60], note) for name, note in labels]
    texts = [math.ceil(font.getlength(text)) for label in labels for text in label]
    cell_width = _GAP + max(_NARROWEST_CELL, *texts, *(tile.shape[1] for tile in tiles))
    cell_height = _GAP + 2 * _LINE + 2 + max(len(tile) for tile in tiles)
    rows = math.ceil(len(tiles) / max(5, math.isqrt(len(tiles))))
    columns = math.ceil(len(tiles) / rows)
    header = _GAP + (2 * _LINE if title else 0)
    width = _GAP + max(columns * cell_width, math.ceil(title_font.getlength(title)) + _GAP)
    canvas = Image.new("L", (width, header + rows * cell_height))
    pen = ImageDraw.Draw(canvas)
    pen.text((_GAP, _GAP), title, fill=_INK, font=title_font)
    for index, (tile, (name, note)) in enumerate(zip(tiles, labels, strict=True)):
        left, top = _GAP + index % columns * cell_width, header + index // columns * cell_height
        pen.text((left, top), name, fill=_INK, font=font)
        pen.text((left, top + _LINE), note, fill=_INK * 2 // 3, font=font)
        canvas.paste(Image.fromarray(tile), (left, top + 2 * _LINE + 2))
    colours = [*_ramp((255, 255, 255), (20, 24, 32), _INK), (120, 124, 130), *palette]
    canvas.putpalette([part for colour in colours for part in colour])
    return _png(canvas)


def _png(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()
