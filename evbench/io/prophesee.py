"""Prophesee's .dat and .raw files. The header, not the extension, says how events are stored."""

import re
from collections.abc import Iterator
from io import BufferedReader

import numpy as np

from evbench.errors import DataError
from evbench.events import Events
from evbench.io import evt
from evbench.io.assembly import CHUNK_EVENTS, Array, assemble, report_left_out, unwrap_32_bits
from evbench.io.binary import (
    BLOCK_RECORDS,
    blocks,
    count_records,
    decode_records,
    read_header,
    take,
)
from evbench.io.formats import suffix
from evbench.io.options import Options, Size
from evbench.kernels import kernel

_DAT_RECORD, _EVT2_WORD, _EVT3_WORD = np.dtype("<i8"), np.dtype("<u4"), np.dtype("<u2")
_FIELD = re.compile(r"% *(\w+) +([^\r\n]*[^\s])")
_CAMERA_EVENT_TYPES = (0, 12)
# Early recorders state no size, but name the sensor in their plugin.
_SENSORS = {"gen3": (640, 480), "gen4": (1280, 720), "imx636": (1280, 720), "genx320": (320, 320)}


def decode(path: str, options: Options, whole: bool) -> Iterator[Events]:
    with open(path, "rb") as stream:
        header = read_header(stream, "%", " end\n", 4)
        fields = dict(_FIELD.findall(header.lower()))
        size = options.size(*_stated_size(fields))
        if not header:
            raise DataError("a Prophesee file starts with lines of %, but this one does not")
        if suffix(path) == ".dat" and not ("evt" in fields and "version" not in fields):
            yield from _decode_dat(stream, fields, size, whole)
        else:
            yield from _decode_raw(path, stream, fields, size, whole)


def _stated_size(fields: dict[str, str]) -> Size:
    sides = fields
    if "format" in fields:
        sides = dict(re.findall(r"(width|height)=([^;]*)", fields["format"])) | fields
    if "geometry" in fields:
        sides = dict(zip(("width", "height"), fields["geometry"].split("x"), strict=False)) | sides
    if "width" in sides and "height" in sides:
        try:
            return int(sides["width"]), int(sides["height"])
        except ValueError:
            raise DataError("the sensor size in the header is not two numbers") from None
    if not (plugin := fields.get("plugin_name")):
        return None, None
    return next((size for name, size in _SENSORS.items() if name in plugin), (None, None))


def _decode_dat(
    stream: BufferedReader, fields: dict[str, str], size: Size, whole: bool
) -> Iterator[Events]:
    if fields.get("version") in ("0", "1"):
        raise DataError(f"version {fields['version']} of .dat is not supported, only version 2")
    kind, length = take(stream, 2, "its header")
    if kind not in _CAMERA_EVENT_TYPES or length != 8:
        raise DataError(
            f"its records are of type {kind} and {length} bytes, "
            "not camera events (type 0 or 12, 8 bytes)"
        )
    return decode_records(stream, _DAT_RECORD, _unpack_dat, np.zeros(1, np.int64), size, whole)


@kernel
def _unpack_dat(records: Array, state: Array, x: Array, y: Array, t: Array, p: Array) -> int:
    for i in range(len(records)):
        record = records[i]
        x[i], y[i] = record >> 32 & 0x3FFF, record >> 46 & 0x3FFF
        t[i], p[i] = record & 0xFFFFFFFF, (record >> 59 & 2) - 1
    unwrap_32_bits(t[: len(records)], state)
    return len(records)


def _decode_raw(
    path: str, stream: BufferedReader, fields: dict[str, str], size: Size, whole: bool
) -> Iterator[Events]:
    name = fields.get("format", "").partition(";")[0] or "evt" + fields.get("evt", "")
    name = name.strip().upper().removesuffix(".0")
    state = evt.initial_state()
    if name == "EVT2" and "legacy" not in fields.get("format", ""):
        yield from decode_records(stream, _EVT2_WORD, evt.unpack_evt2, state, size, whole)
    elif name == "EVT3":
        count = count_records(stream, 2)
        sized = ((words, evt.room_for_evt3(words)) for words in blocks(stream, count, _EVT3_WORD))
        expected = count + 12 * min(count, BLOCK_RECORDS) if whole else CHUNK_EVENTS
        yield from assemble(sized, evt.unpack_evt3, state, size, expected)
    else:
        found = "names no encoding" if name == "EVT" else f"names the encoding {name[:20]}"
        raise DataError(
            f"the header {found}, and only EVT2 and EVT3 are supported. "
            "Convert the file with Metavision's metavision_file_to_dat"
        )
    report_left_out(path, state[evt.UNPLACED], "that come before the first time or row word")
