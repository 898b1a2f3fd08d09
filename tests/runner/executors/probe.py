"""Plugins that cost nothing, misbehave on request and note what they do. Tests copy this file."""

import errno
import json
import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import evbench
from evbench.files import write_atomically


def note(event, **facts):
    with open("journal", "a") as journal:
        journal.write(json.dumps({"event": event, "pid": os.getpid(), **facts}) + "\n")


@dataclass(frozen=True, kw_only=True)
class Dots(evbench.ClassificationDataset):
    def listing(self):
        parts = ["train"] * 4 + ["validation"] * 2 + ["test"] * 2
        samples = [evbench.Sample(str(n), part, n % 2) for n, part in enumerate(parts)]
        return evbench.Listing(samples, classes=["even", "odd"])

    def load(self, sample):
        events = evbench.Events(x=[int(sample.id)], y=[0], t=[0], p=[1], width=8, height=1)
        return evbench.Example(events)


@dataclass(frozen=True, kw_only=True)
class Act(evbench.Representation):
    does: str = "work"

    def channel_names(self):
        return ["ones"]

    def encode(self, events):
        return np.ones((1, events.height, events.width))


@dataclass(frozen=True, kw_only=True)
class Play(evbench.Task):
    metrics = (evbench.Metric("score", "", "higher"),)
    seeded = True
    tunable = frozenset({"rate"})

    rate: int = 1
    steps: int = 0

    def run(self, trial, representation, backbone):
        does = representation.does
        facts = {"does": does, "seed": trial.seed, "rate": self.rate, "timed": self.timed}
        gpu, threads = map(os.environ.get, ["CUDA_VISIBLE_DEVICES", "OMP_NUM_THREADS"])
        note("start", **facts, gpu=gpu, threads=threads)
        print("a plugin may print")
        if not Path("mended").exists():
            misbehave(does)
        state = trial.workspace / "state"
        step, total = json.loads(state.read_text()) if state.exists() else (0, trial.seed)
        while step < self.steps:
            step, total = step + 1, (total * 31 + step) % 1009
            time.sleep(0.01)
            write_atomically(state, json.dumps([step, total]).encode())
            trial.progress(step, self.steps)
        note("end", **facts)
        scores = [evbench.Score(name, total * self.rate) for name in ("score", "val_score")]
        return evbench.Outcome(scores)


@dataclass(frozen=True, kw_only=True)
class Clock(Play):
    timed = True


def misbehave(does):
    if does == "linger":
        deadline = time.monotonic() + 120
        while not Path("mended").exists() and time.monotonic() < deadline:
            time.sleep(0.02)
    elif does == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif does == "exit":
        os._exit(3)
    elif does == "allocate":
        bytearray(2**60)
    elif does == "fill":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
