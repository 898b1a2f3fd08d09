"""Runs a suite on two git revisions, whose timings take turns on this machine."""

import logging
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from evbench.compare.checkout import Checkout
from evbench.compare.findings import Rules, Verdict, compare, matches
from evbench.compare.rows import Row, metric_names, rows_of
from evbench.compare.worker import Reply, Request
from evbench.errors import UsageError
from evbench.runner import machine
from evbench.runner.record import Record
from evbench.runner.trial import title

# Pairs of fresh processes. Rows that are still in doubt get more than the fewest.
_FEWEST_PAIRS, _MOST_PAIRS = 4, 12
# What each row gets from one pair of processes.
_TURNS, _TURN_SECONDS = 6, 2.0

log = logging.getLogger(__name__)


@dataclass
class _Side:
    checkout: Checkout
    guarded: set[str]
    """The top-level modules of either revision."""
    records: dict[str, Record] = field(default_factory=dict)
    """By trial, its latest record; or its first failure."""
    runs: dict[str, list[list[Record]]] = field(default_factory=dict)
    """By timed trial and process, its bursts."""
    is_used: bool = False
    """Whether any plugin in its trials is the revision's."""

    def rows(self, trial: str | None = None) -> list[Row]:
        return rows_of([self.records[trial]] if trial else self.records.values(), self.runs)


class _Worker:
    def __init__(self, side: _Side, process: subprocess.Popen[bytes]) -> None:
        self.side, self._process = side, process

    def send(self, message: Request | int) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `receive` says why
            self._process.stdin.write(msgspec.json.encode(message) + b"\n")
            self._process.stdin.flush()

    def receive(self) -> list[Record]:
        assert self._process.stdout
        checkout, line = self.side.checkout, self._process.stdout.readline()
        if not line:
            raise UsageError(f"the code of {checkout.revision} ended with {self._process.wait()}")
        reply = msgspec.json.decode(line, type=Reply)
        if reply.error:
            message = reply.error.replace(str(checkout.tree), str(checkout.repository))
            raise UsageError(f"at {checkout.revision}: {message}")
        checkout.refuse_strays(reply.modules, self.side.guarded)
        self.side.is_used |= any(map(checkout.holds, reply.plugins))
        return reply.records

    def run(self, number: int) -> Record:
        self.send(number)
        (record,) = self.receive()
        self.side.records[record.trial_id] = record
        return record


def measure(
    revisions: Sequence[str], request: Request, rules: Rules
) -> tuple[list[Row], list[Row]]:
    """Each revision's rows. Trials that are not timed run once."""
    with machine.alone(), tempfile.TemporaryDirectory(prefix="evbench-") as folder:
        checkouts = [Checkout(r, Path(folder, str(n)).resolve()) for n, r in enumerate(revisions)]
        guarded = {module for checkout in checkouts for module in checkout.modules}
        base, new = sides = [_Side(checkout, guarded) for checkout in checkouts]
        with _workers(sides, request) as (workers, plans):
            if not (base.is_used or new.is_used):
                raise UsageError(
                    f"the suite {request.suite} runs no code from {base.checkout.repository}; "
                    "name a plugin of yours with -r, -b or -t"
                )
            pairs = _first_pass(workers, plans, rules)
        for count in range(1, _MOST_PAIRS):
            pairs = [pair for pair in pairs if _wants_more(sides, pair, count, rules)]
            if not pairs:
                break
            log.info("timing round %d of at most %d; rows: %d", count + 1, _MOST_PAIRS, len(pairs))
            with _workers(sides, request) as (workers, _):
                for pair in pairs:
                    _take_turns(workers, pair)
        return base.rows(), new.rows()


@dataclass(frozen=True)
class _Pair:
    """One timed trial on both sides."""

    numbers: tuple[int, int]
    trials: tuple[str, str]


@contextmanager
def _workers(
    sides: Sequence[_Side], request: Request
) -> Iterator[tuple[list[_Worker], list[list[Record]]]]:
    with ExitStack() as stack:
        workers = []
        for side in sides:
            checkout = side.checkout
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "evbench.compare.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                cwd=checkout.cwd,
                env=checkout.environment(),
            )
            stack.callback(process.communicate)
            stack.callback(process.kill)
            workers.append(_Worker(side, process))
            workers[-1].send(_adapted(request, checkout))
        yield workers, [worker.receive() for worker in workers]


def _adapted(request: Request, checkout: Checkout) -> Request:
    suite = checkout.relocated(request.suite)
    if Path(request.suite).is_file() and not (checkout.cwd / suite).is_file():
        suite = str(Path(request.suite).resolve())
    options = {k: list(map(checkout.relocated, specs)) for k, specs in request.options.items()}
    packages = [package.name for package in checkout.packages]
    return replace(request, suite=suite, options=options, packages=packages)


def _first_pass(
    workers: Sequence[_Worker], plans: Sequence[Sequence[Record]], rules: Rules
) -> list[_Pair]:
    """Run every trial, and return the timed ones that both sides have."""
    rules.check(name for plan in plans for record in plan for name in metric_names(record))
    wanted = [
        {n: r for n, r in enumerate(plan) if any(map(rules.covers, metric_names(r)))}
        for plan in plans
    ]
    pairs = list(_timed_pairs(*wanted))
    for pair in pairs:
        _take_turns(workers, pair)
    for worker, records in zip(workers, wanted, strict=True):
        for number, record in records.items():
            if record.trial_id not in worker.side.records:
                log.info("%s: %s", worker.side.checkout.revision, title(record))
                worker.run(number)
    return pairs


def _timed_pairs(base: dict[int, Record], new: dict[int, Record]) -> Iterator[_Pair]:
    rows = []
    places: dict[int, tuple[int, str]] = {}
    for records in (base, new):
        timed = {n: rows_of([record])[0] for n, record in records.items() if record.timed}
        places |= {id(row): (number, records[number].trial_id) for number, row in timed.items()}
        rows.append(list(timed.values()))
    for olds, news in matches(*rows):
        for old, row in zip(olds, news, strict=False):
            if old.conditions == row.conditions:
                before, after = places[id(old)], places[id(row)]
                yield _Pair((before[0], after[0]), (before[1], after[1]))


def _take_turns(workers: Sequence[_Worker], pair: _Pair) -> None:
    bursts: tuple[list[Record], list[Record]] = [], []
    for worker, trial, own in zip(workers, pair.trials, bursts, strict=True):
        worker.side.runs.setdefault(trial, []).append(own)
    first = len(workers[0].side.runs[pair.trials[0]])
    deadline = math.inf
    for turn in range(_TURNS):
        # ABBA, so that neither side always follows the other.
        for index in (0, 1) if (first + turn) % 2 else (1, 0):
            bursts[index].append(workers[index].run(pair.numbers[index]))
        if any(own[-1].status != "done" for own in bursts) or time.monotonic() > deadline:
            break
        # The clock starts after the first turn, which may have compiled.
        deadline = min(deadline, time.monotonic() + _TURN_SECONDS)


def _wants_more(sides: Sequence[_Side], pair: _Pair, count: int, rules: Rules) -> bool:
    base, new = (side.rows(trial) for side, trial in zip(sides, pair.trials, strict=True))
    verdicts = {finding.verdict for finding in compare(base, new, rules) if finding.change}
    return bool(verdicts) and (count < _FEWEST_PAIRS or Verdict.INCONCLUSIVE in verdicts)
