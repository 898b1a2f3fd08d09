"""The disk cache of compiled code: one file a function and signature, named by its content.

Numba's own cache looks only at the file that defines a function, so it misses edits to helpers,
and its shared index can pair one process's signature with another's code.
"""

import contextlib
import logging
import pickle
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from evbench.files import cache_folder, digest, write_atomically

log = logging.getLogger(__name__)

_SETTINGS = "BOUNDSCHECK", "OPT", "LOOP_VECTORIZE", "SLP_VECTORIZE"


def _spelled(kind: Any) -> Any:
    """A numba type as text, with the field names that a named tuple's own name leaves out."""
    return (
        str(kind),
        list(getattr(kind, "fields", ())),
        list(map(_spelled, getattr(kind, "types", ()))),
    )


class ContentCache(NullCache):
    def __init__(self, name: str) -> None:
        self.name = name

    def _file(self, arguments: Any, codegen: Any) -> Path:
        tools = sys.version, numba.__version__, np.__version__, codegen.magic_tuple()
        settings = [getattr(numba.config, name) for name in _SETTINGS]
        key = digest(tools, settings, list(map(_spelled, arguments)))
        return cache_folder("kernels") / f"{self.name}-{key}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            payload = pickle.loads(self._file(sig, target_context.codegen()).read_bytes())
            return CompileResult._rebuild(target_context, *payload)
        except Exception as error:  # absent or damaged: compiling again replaces it
            log.debug("compiling %s (%r)", self.name, error)
            return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # it holds addresses of this process
            return
        with contextlib.suppress(OSError):  # a full or read-only cache only costs time
            write_atomically(self._file(sig, cres.codegen), dumps(cres._reduce()))
