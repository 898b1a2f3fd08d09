"""Decompression that stops at a limit, however much a block would expand to."""

import bz2
import sys
from collections.abc import Callable
from typing import Any

from evbench.errors import DataError
from evbench.io.failures import check_block, optional

_STEP_BYTES = 2**18


def decompressor(codec: str) -> Callable[[bytes], bytes]:
    """A function that expands one block of none, bz2, lz4 or zstd."""
    if codec == "none":
        return bytes
    if codec == "lz4":
        return _lz4()
    start: Any = bz2.BZ2Decompressor
    if codec == "zstd":
        module = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
        start = optional(module, "Zstandard compression").ZstdDecompressor

    def expand(block: bytes) -> bytes:
        state, pieces = start(), []
        while not state.eof:
            pieces.append(state.decompress(block, _STEP_BYTES))
            block = b""
            _check(pieces, stuck=state.needs_input and not state.eof)
        return b"".join(pieces)

    return expand


def _lz4() -> Callable[[bytes], bytes]:
    lz4 = optional("lz4.frame", "LZ4 compression")
    # One context for all blocks keeps its buffers, which cost more to make than a block to expand.
    context = lz4.create_decompression_context()

    def expand(block: bytes) -> bytes:
        piece, used, done = lz4.decompress_chunk(context, block, _STEP_BYTES)
        if done:
            return bytes(piece)
        rest, pieces = memoryview(block)[used:], [piece]
        while not done:
            piece, used, done = lz4.decompress_chunk(context, rest, _STEP_BYTES)
            pieces.append(piece)
            rest = rest[used:]
            _check(pieces, stuck=not (done or used or piece))
        return b"".join(pieces)

    return expand


def _check(pieces: list[bytes], stuck: bool) -> None:
    if stuck:
        raise DataError("a compressed block is damaged: it stops early")
    check_block((len(pieces) - 1) * _STEP_BYTES + len(pieces[-1]), "an expanded block")
