"""Time and memory of reading in windows: python -m tests.benchmarks.long_recording [GB ...]

Each recording is a .dat file whose 32-bit clock wraps. It is written to the temporary folder
(TMPDIR), read in 50 ms windows by a new process, and deleted.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.io import writers

BLOCK_EVENTS = 1_250_000  # 10 MB
READER = """
import os, sys, time, evbench
evbench.read(sys.argv[2])
wall, cpu = time.perf_counter(), os.times().user
count = sum(map(len, evbench.read_windows(sys.argv[1], us=50_000)))
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(count, time.perf_counter() - wall, os.times().user - cpu, int(peak) / 1000)
"""


def measure(folder, gigabytes):
    block = writers.random_events(BLOCK_EVENTS, gap=3, start=2**32 - 10**7, width=1280, height=720)
    small, path, blocks = folder / "small.dat", folder / "long.dat", round(gigabytes * 100)
    writers.dat(small, block[:9])
    writers.dat(path, block)
    records = np.frombuffer(writers.dat_records(block), "<u4").reshape(-1, 2).copy()
    with path.open("ab") as stream:
        for _ in range(blocks - 1):
            records[:, 0] += block.duration
            stream.write(records.data)
    output = subprocess.check_output([sys.executable, "-c", READER, path, small], text=True)
    count, wall, cpu, peak = map(float, output.split())
    assert count == blocks * BLOCK_EVENTS
    print(f"| {gigabytes:g} | {count:,.0f} | {wall:.2f} | {cpu / gigabytes:.2f} | {peak:.0f} |")


if __name__ == "__main__":
    print("| GB | Events | Seconds | User CPU seconds a GB | Peak MB |\n|---:|---:|---:|---:|---:|")
    for size in map(float, sys.argv[1:] or (1, 10)):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), size)
