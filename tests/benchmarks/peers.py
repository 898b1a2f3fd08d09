"""Encoding speed beside other libraries: python -m tests.benchmarks.peers [PART ...]

Contestants take turns on the same input, each in its own input type, with output allocation
included. One-thread figures are CPU time; `batch` and `commands` are wall time and need a quiet
machine. The floor is the time to read the input and clear the output. Exits 1 on a missed target.
"""

import argparse
import math
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch

import evbench
from evbench import registry
from evbench.kernels import kernel
from tests.benchmarks.baselines import PEERS, eventcv_voxel_from_table, tonic_table, tonic_voxel
from tests.benchmarks.inputs import SIZES, moving_edges, recordings
from tests.benchmarks.race import Report, figure, once, race

SHARED = Path(__file__).parents[3] / "shared" / "data"
# A network sees windows of at most this many pixels here.
LEARNED_PIXELS = 240 * 180


class Bench(Report):
    def __init__(self, options):
        super().__init__()
        self.options = options
        self.window = cache(lambda size: moving_edges(*SIZES[size], seed=options.seed))
        self.real = cache(lambda: recordings(options.data) if options.data.is_dir() else {})
        names = options.representation or registry.installed().entries["representation"]
        self.field = {}
        for name in names:
            try:
                self.field[name] = evbench.representation(name)
                self.field[name].check()
            except evbench.Error as error:
                self.field.pop(name, None)
                print(f"Left out, {name}: {error}", file=sys.stderr)
        self.plain = {name: one for name, one in self.field.items() if not learned(one)}
        self.rivals = [peer for peer in PEERS if peer.spec.partition(":")[0] in self.field]

    def duel(self, peer, windows):
        """Seconds for evbench and for a peer, on all of `windows`."""
        calls = {"evbench": each(evbench.representation(peer.spec), windows)}
        prepared = [peer.prepare(events) for events in windows]
        theirs = prepared[0] if len(windows) == 1 else lambda: [call().shape for call in prepared]
        if peer.most_events < math.inf:  # Python loops: slow, and with nothing to warm up
            return race(calls)["evbench"], once(theirs)
        return tuple(race(calls | {"peer": theirs}, 0.25).values())

    def peers(self):
        columns = "Representation", "Peer", "Size", "evbench ms", "Peer ms", "Times faster"
        self.table("One call on one thread, against peers", *columns)
        for peer in self.rivals:
            ratios = []
            for size in self.options.sizes:
                if SIZES[size][0] <= peer.most_events:
                    ours, theirs = self.duel(peer, [self.window(size)])
                    ratios.append(theirs / ours)
                    what = f"{peer.spec} against {peer.name} at {size}"
                    ratio = self.check(what, ratios[-1], least=peer.targets.get(size))
                    self.row(peer.spec, peer.name, size, 1e3 * ours, 1e3 * theirs, ratio)
            if peer.spec == "voxel" and len(ratios) == len(SIZES):
                mean = self.check("voxel's mean", statistics.geometric_mean(ratios), least=4)
                self.row(peer.spec, peer.name, "geometric mean", "", "", mean)

    def transform(self):
        columns = "Size", "evbench ms", "Times faster than eventcv", "Than tonic"
        self.table("`voxel` from a plain table of events, as in a DataLoader", *columns)
        for size in self.options.sizes:
            events = self.window(size)
            voxel = evbench.representation("voxel").transform(events.width, events.height)
            calls = {"evbench": partial(voxel, tonic_table(events))}
            calls |= {"eventcv": eventcv_voxel_from_table(events), "tonic": tonic_voxel(events)}
            times = race(calls, 0.25)
            ours = times.pop("evbench")
            ratios = [
                self.check(f"transform against {peer} at {size}", theirs / ours, least=2)
                for peer, theirs in times.items()
            ]
            self.row(size, 1e3 * ours, *ratios)

    def sizes(self):
        columns = [f"{size}: ms / floor" for size in self.options.sizes]
        self.table("One call on one thread", "Representation", *columns, "M events/s at b")
        for name, representation in self.field.items():
            cells, speed = [], ""
            for size in self.options.sizes:
                events = self.window(size)
                if learned(representation) and events.width * events.height > LEARNED_PIXELS:
                    cells.append("")
                    continue
                calls = {"call": partial(representation, events)}
                took, least = race(calls | {"floor": floor(representation, events)}, 0.03).values()
                cells.append(f"{figure(1e3 * took)} / {figure(1e3 * least)}")
                if size == "b":
                    bound = None if learned(representation) or name in ("hats", "lif") else 50
                    speed = self.check(f"{name} at b", len(events) / took / 1e6, least=bound)
            self.row(name, *cells, speed)

    def recordings(self):
        real = self.real()
        self.table("Real recordings, M events/s on one thread", "Representation", *real)
        for name, representation in self.plain.items():
            times = race({key: each(representation, real[key]) for key in real}, 0.02)
            self.row(name, *(sum(map(len, real[key])) / times[key] / 1e6 for key in real))
        self.table("Real recordings, times faster than peers", "Representation", "Peer", *real)
        for peer in self.rivals:
            cells = []
            for windows in real.values():
                windows = windows[:4] if peer.most_events < math.inf else windows
                if sum(map(len, windows)) > peer.most_events / 4:
                    cells.append("")
                else:
                    ours, theirs = self.duel(peer, windows)
                    cells.append(theirs / ours)
            self.row(peer.spec, peer.name, *cells)
        if "ncars" in real and {"acdf", "evrep"} <= self.plain.keys():
            times = race(
                {name: each(self.plain[name], real["ncars"]) for name in ("acdf", "evrep")}
            )
            ratio = self.check("acdf over evrep on N-CARS", times["acdf"] / times["evrep"], most=3)
            print(f"\nacdf's time over evrep's on N-CARS: {ratio}")

    def batch(self):
        count, *sensor = SIZES["b"]
        rng = np.random.default_rng(self.options.seed)
        lengths = rng.integers(count // 2, count * 3 // 2, 64)
        loads = {"64 of size b": [moving_edges(n, *sensor, seed=rng) for n in lengths]}
        loads |= {name: windows for name, windows in self.real().items() if len(windows) > 1}
        loads |= {"one of size d": [self.window("d")]} if "d" in self.options.sizes else {}
        columns = [f"{name}: {unit}" for name in loads for unit in ("ms", "gain")]
        self.table("`batch` on two threads, and its gain over one", "Representation", *columns)
        for name, representation in self.plain.items():
            cells = []
            for load, windows in loads.items():
                calls = {n: partial(on_threads, n, representation, windows) for n in (1, 2)}
                one, two = race(calls, 0.05, time.perf_counter).values()
                least = 1.7 if load == "64 of size b" else None
                cells += [1e3 * two, self.check(f"{name} on two threads", one / two, least=least)]
            self.row(name, *cells)
        torch.set_num_threads(1)

    def growth(self):
        count, *sensor = SIZES["b"]
        few, many = (moving_edges(n, *sensor, seed=self.options.seed) for n in (count, 10 * count))
        self.table("Ten times the events of size b", "Representation", "Time ×", "More memory, kB")
        for name, representation in self.plain.items():
            calls = {len(events): partial(representation, events) for events in (few, many)}
            short, long = race(calls, 0.04).values()
            before, after = map(peak_bytes, calls.values())
            memory = self.check(f"{name}'s memory", max(after - before, 0) // 1000, most=0)
            self.row(name, self.check(f"{name}'s growth", long / short, most=12), memory)

    def commands(self):
        self.table("Whole commands, with compiled code cached", "Command", "Seconds")
        with tempfile.TemporaryDirectory() as folder:
            events = self.window("c")
            np.savez(Path(folder, "size-c.npz"), **dict(zip("xytp", events.columns, strict=True)))
            files = ["size-c.npz", *sorted(self.options.data.resolve().glob("*/*.raw"))]
            lines = [
                ["encode", file, "-r", r, "-o", "out.npy"]
                for file in files
                for r in ("voxel", "evrep")
            ]
            specs = [word for name in self.plain for word in ("-r", name)]
            lines.append(["run", "-t", "throughput:seconds=0.05", "-d", "sim-shapes", *specs])
            for line in lines:
                for attempt in ("cold", "warm"):
                    out = ["--out", attempt] if line[0] == "run" else []
                    began = time.perf_counter()
                    command = [sys.executable, "-m", "evbench", *line, *out]
                    subprocess.run(command, cwd=folder, check=True, capture_output=True)
                words = [Path(word).name for word in line[:6]]
                shown = " ".join(words) + (f" … ({len(self.plain)} of them)" if out else "")
                self.row(f"`evbench {shown}`", time.perf_counter() - began)


def learned(representation):
    return isinstance(representation, evbench.LearnedRepresentation)


def each(representation, windows):
    if len(windows) == 1:
        return partial(representation, windows[0])
    return lambda: [representation(events).shape for events in windows]


def floor(representation, events):
    shape = len(representation.output_channels), events.height, events.width
    x, y, t, p = events.columns
    return lambda: read_and_clear(x, y, t, p, np.empty(math.prod(shape), np.float32))


@kernel
def read_and_clear(x, y, t, p, out):
    for i in range(len(out)):
        out[i] = 0
    seen = 0
    for i in range(len(t)):
        seen ^= t[i] ^ (x[i] ^ y[i] ^ p[i])
    return seen


def on_threads(count, representation, windows):
    torch.set_num_threads(count)
    representation.batch(windows)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    parts = ["peers", "transform", "sizes", "recordings", "batch", "growth", "commands"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("-r", "--representation", action="append", help="repeats; default: all")
    parser.add_argument("--sizes", default="abcd", help="letters from abcd")
    parser.add_argument("--seed", type=int, default=0, help="draws other inputs")
    parser.add_argument("--data", type=Path, default=SHARED, help="a folder of real recordings")
    options = parser.parse_args()
    if unknown := {*options.parts} - {*parts} or {*options.sizes} - {*SIZES}:
        parser.error(f"no such part or size: {', '.join(sorted(unknown))}")
    torch.set_num_threads(1)
    bench = Bench(options)
    for part in options.parts or parts:
        if part == "recordings" and not bench.real():
            print(f"Left out, recordings: there are none in {options.data}", file=sys.stderr)
        else:
            getattr(bench, part)()
    print(f"\n{bench.met} targets met, {len(bench.missed)} missed.", *bench.missed, sep="\n- ")
    return int(bool(bench.missed))


if __name__ == "__main__":
    sys.exit(main())
