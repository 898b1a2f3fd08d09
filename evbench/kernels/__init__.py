"""Compiled code: the per-pixel fold, and cached numba functions. Importing loads no numba."""

from evbench.kernels.compiler import kernel
from evbench.kernels.fold import Fold
from evbench.kernels.passes import Event

__all__ = ["Event", "Fold", "kernel"]
