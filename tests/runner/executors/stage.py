"""Runs evbench on the probe plugins, and reads back what happened."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import msgspec

import evbench
from evbench.runner.record import Record

PLAY, CLOCK, DOTS, ACT = (f"./mine.py:{name}" for name in ("Play", "Clock", "Dots", "Act"))
# Real training, with epochs enough to outlast the interval between checkpoints.
TRAINING = [
    *("run", "-d", "sim-shapes:train=72:test=36", "-b", "eff:width=2", "--device", "cpu"),
    *("-r", "voxel", "-r", "evrep", "-r", "two-channel", "--seeds", "0,1", "--epochs", "110"),
]


def probing(does="work", *options, task=PLAY):
    return ["run", "-t", task, "-d", DOTS, "-r", f"{ACT}:does={does}", *options]


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def records(folder="results/local"):
    """Every stored record. A damaged one raises."""
    paths = sorted(Path(folder).glob("trials/*.json"))
    return [msgspec.json.decode(path.read_bytes(), type=Record) for path in paths]


def outcomes(folder="results/local"):
    return {r.trial_id: (r.status, r.outcome.scores, r.outcome.curve) for r in records(folder)}


def leftovers(folder="results/local"):
    endings = (".lock", ".pending", ".ticket", "checkpoint.pt")
    paths = [path for path in Path(folder).rglob("*") if path.name.endswith(endings)]
    return [path.name for path in [*paths, *Path(folder).glob("work/*/*.draft")]]


class Stage:
    def __init__(self, folder):
        self.folder, self.commands = folder, []
        shutil.copy(Path(__file__).with_name("probe.py"), folder / "mine.py")

    def run(self, does="work", *, tasks=PLAY, **options):
        representation = f"{ACT}:does={does}"
        return evbench.run(tasks=tasks, datasets=DOTS, representations=representation, **options)

    def start(self, *arguments):
        """Start the command in the background. `said` and `finish` give its standard error."""
        with self._log(len(self.commands)).open("w") as log:
            command = subprocess.Popen(
                [sys.executable, "-m", "evbench", *map(str, arguments)],
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
                # A test run that was started in the background ignores Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self.commands.append(command)
        return command

    def _log(self, index):
        return self.folder / f"command-{index}.log"

    def said(self, command):
        return self._log(self.commands.index(command)).read_text()

    def finish(self, command, status=0):
        command.wait(timeout=600)
        assert command.returncode == status, self.said(command)
        return self.said(command)

    def journal(self, event=None):
        path = self.folder / "journal"
        entries = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        return [entry for entry in entries if event in (None, entry["event"])]

    def mend(self):
        """From now on no probe misbehaves or lingers."""
        (self.folder / "mended").touch()
