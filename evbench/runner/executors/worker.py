"""A process that runs the parcels on its standard input, and answers on its standard output.

It sends ("progress", (done, total)) and ("log", (level, text)) as it works, and then either
("record", record) or ("error", exception).
"""

import ctypes
import faulthandler
import logging
import os
import pickle
import signal
import sys
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

from evbench.errors import Error

_PR_SET_PDEATHSIG = 1


class _Channel(logging.Handler):
    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        self._stream, self._sending = stream, threading.Lock()

    def send(self, kind: str, content: Any) -> None:
        with self._sending:
            self._stream.write(pickle.dumps((kind, content)))
            self._stream.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.send("log", (record.levelno, self.format(record)))


def _private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes out of reach of a plugin that prints, reads or forks."""
    reading, writing, null = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(2, 1)
    if hasattr(os, "register_at_fork"):
        # A forked child that kept the pipe open would hide this process's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(null, writing))
    return open(reading, "rb"), open(writing, "wb")


def _listen(stream: BinaryIO, requests: SimpleQueue[tuple[bytes, bool]]) -> None:
    try:
        while True:
            requests.put(pickle.load(stream))
    finally:
        # The pipe closes when the parent ends, however it ends.
        os._exit(0)


def main() -> None:
    if sys.platform == "linux":
        # Unlike the listening thread, this also stops a kernel that holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    faulthandler.enable()
    incoming, outgoing = _private_pipes()
    channel, log = _Channel(outgoing), logging.getLogger("evbench")
    log.addHandler(channel)
    log.setLevel(logging.DEBUG)
    log.propagate = False
    requests: SimpleQueue[tuple[bytes, bool]] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    while True:
        parcel, wait = requests.get()
        try:
            record = pickle.loads(parcel).run(lambda *count: channel.send("progress", count), wait)
        except (Error, OSError) as error:
            channel.send("error", error)
        else:
            channel.send("record", record)


if __name__ == "__main__":
    main()
