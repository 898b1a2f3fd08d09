"""Interleaved timing, and Markdown tables with their targets checked."""

import statistics
import time

_TURN_SECONDS = 0.002
_SLOW_SECONDS = 0.5


def race(calls, seconds=0.1, clock=time.thread_time):
    """The median seconds of each call. They take turns, for about `seconds` each.

    A call that is still slow once it is warm gets a single turn.
    """

    def turn(call, repeats):
        began = clock()
        for _ in range(repeats):
            call()
        return (clock() - began) / repeats

    repeats, times = {}, {}
    for name, call in calls.items():
        call()
        times[name] = [turn(call, 1)]
        repeats[name] = max(1, int(_TURN_SECONDS / max(times[name][0], 1e-6)))
    quick = [name for name in calls if times[name][0] < _SLOW_SECONDS]
    deadline = clock() + seconds * len(quick)
    while quick and (clock() < deadline or len(times[quick[0]]) < 5):
        for name in quick:
            times[name].append(turn(calls[name], repeats[name]))
    return {name: statistics.median(values) for name, values in times.items()}


def once(call):
    began = time.thread_time()
    call()
    return time.thread_time() - began


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


class Report:
    def __init__(self):
        self.met, self.missed = 0, []

    def table(self, title, *columns):
        print(f"\n### {title}\n")
        self.row(*columns)
        self.row(*["---"] * len(columns))

    def row(self, *cells):
        print(
            "|", " | ".join(c if isinstance(c, str) else figure(c) for c in cells), "|", flush=True
        )

    def check(self, what, value, *, least=None, most=None):
        """The value, followed by its target if it has one."""
        if least is None and most is None:
            return figure(value)
        met = value >= least if most is None else value <= most
        target = f"≥ {least:,}" if most is None else f"≤ {most:,}"
        self.met += met
        if not met:
            self.missed.append(f"{what}: {figure(value)}, not {target}")
        return f"{figure(value)} ({target}: {'ok' if met else '**missed**'})"
