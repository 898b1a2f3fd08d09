"""CPU time and peak memory of a dataset as it grows tenfold.

Run `pytest tests/benchmarks/test_dataset_scale.py -s`. It needs about 3 GB of scratch space.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.layouts import columns, write_bin

EVENTS = 1000
# Its own process each time. VmHWM, unlike getrusage, does not inherit the parent's peak.
MEASURE = """
import json, random, re, sys, time
from evbench import Dataset, spec
from evbench.data import DataSource

marks = [time.process_time()]
division = DataSource(spec.single(Dataset, "nmnist", root=sys.argv[1]).plugin).divide()
marks.append(time.process_time())
splits = division.open()
marks.append(time.process_time())
events = 0
for side in (splits.train, splits.validation, splits.test):
    for index in random.sample(range(len(side)), len(side)):
        events += len(side[index].events)
marks.append(time.process_time())
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(json.dumps([events, peak, *(b - a for a, b in zip(marks, marks[1:]))]))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_ten_times_the_samples(tmp_path):
    peaks = []
    for count in (10_000, 100_000):
        root = tmp_path / str(count)
        for number in range(count):
            part = "Test" if number % 7 == 0 else "Train"
            file = root / "data" / part / str(number % 10) / f"{number:06}.bin"
            write_bin(file, *columns(number, 34, 34, count=EVENTS))
        for run in ("first", "second"):
            command = [sys.executable, "-c", MEASURE, root / "data"]
            environment = os.environ | {"EVBENCH_CACHE": str(root / "cache")}
            events, peak, *seconds = json.loads(subprocess.check_output(command, env=environment))
            assert events == count * EVENTS
            peaks.append(peak)
            times = "plan {:.2f} s, open {:.2f} s, one epoch {:.2f} s".format(*seconds)
            print(f"\n{count:,} samples, {run} run: {times} of CPU; peak {peak:.0f} MiB", end="")
        shutil.rmtree(root)
    # Only the listing grows: under a kilobyte a sample, against 13 kB of events.
    assert max(peaks[2:]) - max(peaks[:2]) < 90_000 / 1024
