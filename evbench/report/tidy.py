"""The tidy results frame as CSV or JSON."""

import json
import re
from collections.abc import Iterable

from evbench.report.text import plain
from evbench.runner.frame import to_frame
from evbench.runner.record import Record
from evbench.runner.selection import current

# Some locales split cells at a semicolon, so a formula could also start after one.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-=+@＝＋－＠])")


def write_csv(records: Iterable[Record]) -> str:
    frame = to_frame(current(records))
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        inert = {text: _FORMULA.sub(r"\1'", plain(text)) for text in frame[name].unique()}
        frame[name] = frame[name].map(inert)
    return frame.to_csv(index=False, lineterminator="\n")


def write_json(records: Iterable[Record]) -> str:
    # DataFrame.to_json would round the values.
    rows = to_frame(current(records)).to_dict("records")
    return "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n"
