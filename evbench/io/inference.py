"""Telling a table's column order and time unit from its values, or saying that they are open."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evbench.columns import find_columns, meaning, microseconds
from evbench.errors import DataError
from evbench.io.options import Options, option
from evbench.limits import MAX_SENSOR_SIDE

# Rules look at this many rows, however the file is read, so that every way of reading agrees.
SAMPLE_ROWS = 2**16

_EPOCH_SECONDS = (1e9, 4e9)  # 2001 to 2096
_DAY_SECONDS = 86_400
# No camera needs longer for SAMPLE_ROWS events, apart from a few pauses.
_SLOWEST_SECONDS, _PAUSES = 60, 10
# Fewer events than this say nothing about a rate.
_FEWEST_ROWS = 100
_ASK_COLUMNS = f"Name the columns in order with {option('columns', 'txyp')}; _ skips one"


def stated_columns(
    names: Sequence[object] | None, count: int, options: Options
) -> tuple[list[int], str | None] | None:
    """The positions of x, y, t and p and any time unit, where the caller or a header gives them."""
    if options.columns is not None:
        if len(options.columns) != count:
            raise DataError(f"columns names {len(options.columns)} columns, but there are {count}")
        positions, unit = find_columns(options.columns)
        return positions, unit or (meaning(names[positions[2]])[1] if names else None)
    if names is not None:
        try:
            return find_columns(names)
        except DataError as error:
            raise DataError(f"{error}. {_ASK_COLUMNS}") from None
    if count != 4:
        advice = f". {_ASK_COLUMNS}" if count > 4 else ", but events need x, y, t and p"
        raise DataError(f"there are {count} columns and no header{advice}")
    return None


def infer_columns(sample: Sequence[NDArray[Any]]) -> list[int]:
    """The positions of x, y, t and p among four unnamed columns, if only one order fits."""
    whole = [bool((column == np.floor(column, dtype=float)).all()) for column in sample]
    pixel = [
        whole[i] and 0 <= column.min() <= column.max() < MAX_SENSOR_SIDE
        for i, column in enumerate(sample)
    ]
    sign = [whole[i] and -1 <= column.min() <= column.max() <= 1 for i, column in enumerate(sample)]
    fits = [
        [x, y, t, p]
        for x, y, t, p in (map(order.index, "xytp") for order in ("txyp", "xytp", "xypt", "tpxy"))
        if pixel[x] and pixel[y] and sign[p]
        # Times that could be pixels are known for times only by never going back.
        if not pixel[t] or (sample[t][1:] >= sample[t][:-1]).all()
    ]
    if len(fits) != 1:
        raise DataError(
            f"there is no header, and the values do not settle the order. {_ASK_COLUMNS}"
        )
    return fits[0]


class Clock:
    """Turns a table's times into microseconds, in the unit given or that its start shows."""

    def __init__(self, unit: str | None) -> None:
        self.unit = unit
        self._stated = unit is not None

    def __call__(
        self, whole: NDArray[Any], fraction: NDArray[np.float64] | None
    ) -> NDArray[np.int64]:
        if fraction is not None and not fraction.any():
            fraction = None
        if self.unit is None:
            if not len(whole):
                return whole.astype(np.int64)
            rest = None if fraction is None else fraction[:SAMPLE_ROWS]
            self.unit = _infer_unit(whole[:SAMPLE_ROWS], rest)
        if fraction is not None and self.unit != "s" and not self._stated:
            raise ask_unit("times start as whole numbers and then have fractions")
        return microseconds(whole, fraction, self.unit)


def _infer_unit(whole: NDArray[Any], fraction: NDArray[np.float64] | None) -> str:
    low, high = float(whole.min()), float(whole.max())

    def is_date(per_second: float) -> bool:
        return _EPOCH_SECONDS[0] <= low / per_second <= high / per_second < _EPOCH_SECONDS[1]

    if is_date(1e9):
        return "ns"
    if is_date(1e3):
        raise ask_unit(f"a time of {low:.0f} could be a date in ms, or a count of µs or ns")
    if fraction is None or not fraction.any():
        # Past the dates in ms lie 46 days of µs, but only an hour of ns since a machine started.
        if low > _EPOCH_SECONDS[1] * 1e3 and not is_date(1e6) and high - low >= 10 * len(whole):
            raise ask_unit(f"a time of {low:.0f} is no date, and could be a count of µs or ns")
        _check_microseconds(whole, high - low)
        return "us"
    if is_date(1) or max(high, -low) < 10:
        return "s"
    # Milliseconds from a microsecond clock have three decimals, give or take float32's error.
    past_third_decimal = np.abs(fraction - fraction.round(3)).max() > high * 2**-23
    too_slow = _FEWEST_ROWS <= len(whole) < 10 * (high - low) or (
        # Six decimals are a microsecond clock's seconds, however slow. A simulator's have more.
        np.abs(fraction - fraction.round(6)).max() > 1e-8 and _busy_span(whole) > _SLOWEST_SECONDS
    )
    if past_third_decimal and high < _DAY_SECONDS and not too_slow:
        return "s"
    raise ask_unit(f"times from {low:.0f} to {high:.0f} with these decimals could be s, ms or µs")


def _check_microseconds(times: NDArray[Any], span: float) -> None:
    """Ask for the unit of whole numbers whose pace, as microseconds, is no camera's."""
    count, seconds = len(times), span / 1e6
    if count < _FEWEST_ROWS:
        return
    pace = f"as µs, the first {count:,} events would take {seconds:.3g} s"
    if 10 <= span < count / 100:
        raise ask_unit(f"{pace}, so the times could be ms or s")
    too_slow = seconds > _SLOWEST_SECONDS and _busy_span(times) > _SLOWEST_SECONDS * 1e6
    # A microsecond clock written in ns moves in thousands, which shows it at higher rates too.
    if too_slow or (seconds > (2 if count >= 10_000 else 10) and _moves_in_thousands(times)):
        raise ask_unit(f"{pace}, so the times could be ns")


def _busy_span(times: NDArray[Any]) -> float:
    """From the first time to the last, without the longest pauses."""
    gaps = np.diff(np.sort(times.astype(np.float64)))
    return float(np.sort(gaps)[:-_PAUSES].sum()) if len(times) >= _FEWEST_ROWS else 0.0


def _moves_in_thousands(times: NDArray[Any]) -> bool:
    """Give or take a rounding error. Times that are evenly spaced were made up, in any unit."""
    since = times.astype(np.float64) - float(times.min())
    return bool(((since + 2) % 1000 <= 4).all() and np.ptp(np.diff(since)))


def ask_unit(reason: str) -> DataError:
    return DataError(f"{reason}. Give the unit, s, ms, us or ns, with {option('time_unit', 's')}")
