"""Hashes of file content, remembered so that an unchanged file is read only once."""

import logging
import os
import time
from collections import defaultdict
from collections.abc import Iterable

import msgspec

from evbench.errors import DataError
from evbench.files import cache_folder, digest, file_digest, write_atomically

# A file this fresh could change again without its timestamps moving.
_SETTLED_NS = 2 * 10**9
_WORTH_A_WORD = 2**30

# By file name: size, mtime, ctime and inode, then the hash.
_Memo = dict[bytes, tuple[tuple[int, int, int, int], str]]

log = logging.getLogger(__name__)


def content_digests(paths: Iterable[str]) -> dict[str, str]:
    """The hash of each file's content, by path."""
    by_folder = defaultdict(list)
    for path in paths:
        by_folder[path[: path.rfind(os.sep) + 1]].append(path)
    digests = {}
    for folder, files in by_folder.items():
        try:
            digests.update(_in_one_folder(folder, files))
        except (FileNotFoundError, PermissionError) as error:
            raise DataError(f"{error.filename}: {error.strerror}") from error
    return digests


def _in_one_folder(folder: str, paths: list[str]) -> dict[str, str]:
    memo_file = cache_folder("digests") / digest(os.path.abspath(folder))
    try:
        memo = msgspec.msgpack.decode(memo_file.read_bytes(), type=_Memo)
        memo_file.touch()
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        memo = {}
    settled = time.time_ns() - _SETTLED_NS
    digests, learned = {}, False
    for path in dict.fromkeys(paths):
        name, status = os.fsencode(path[len(folder) :]), os.stat(path)
        signature = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        known = memo.get(name)
        if known and known[0] == signature:
            digests[path] = known[1]
            continue
        if status.st_size > _WORTH_A_WORD:
            log.info("Fingerprinting %s (%.1f GB), once", path, status.st_size / 1e9)
        digests[path] = file_digest(path)
        if status.st_ctime_ns < settled:
            memo[name], learned = (signature, digests[path]), True
    if learned:
        write_atomically(memo_file, msgspec.msgpack.encode(memo))
    return digests
