"""Compiled code: the per-pixel fold, and cached numba functions. Importing loads no numba."""

from evbench.kernels.compiler import kernel
from evbench.kernels.fold import Fold
from evbench.kernels.steps import Event

__all__ = ["Event", "Fold", "kernel"]
