"""Loops over pixels, compiled by Numba: NumPy would go over a frame once for every operation.

They check no bounds. Each rounds as written, but for the fast-math flags of LLVM that it names.
"""

import math
import pickle
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from edge.records.arrays import Floats

_Loop = TypeVar("_Loop", bound=Callable[..., Any])

LINE_FLOATS = 16  # in a cache line
FUSING = {"contract"}  # a product and a sum may be rounded once
SUMMING = {"contract", "reassoc", "nsz", "nnan"}  # and terms may be taken in any order


def step(
    fastmath: set[str] | bool = False, signature: str | list[str] | None = None, cache: bool = False
) -> Callable[[_Loop], _Loop]:
    """A part of a loop."""
    jit = numba.njit(signature, nogil=True, error_model="numpy", fastmath=fastmath, cache=cache)
    return cast(Callable[[_Loop], _Loop], jit)


def loop(signature: str | list[str], fastmath: set[str] | bool = False) -> Callable[[_Loop], _Loop]:
    """Compiled on the first import, and kept on disk."""

    def compile_now(function: _Loop) -> _Loop:
        try:
            with suppress(EOFError, pickle.UnpicklingError):  # Numba never syncs, and rigs lose power
                return step(fastmath, signature, cache=True)(function)
            numba.njit(cache=True)(function).recompile()  # forgets what is on disk
            return step(fastmath, signature, cache=True)(function)
        except (RuntimeError, OSError):  # no folder is writable, or the disk is full
            return step(fastmath, signature)(function)

    return compile_now


def aligned_zeros(*shape: int) -> Floats:
    """Starting on a cache line: a vector across two takes twice as long to move."""
    spare = np.zeros(math.prod(shape) + LINE_FLOATS, np.float32)
    return spare[-(spare.ctypes.data // spare.itemsize) % LINE_FLOATS :][: math.prod(shape)].reshape(shape)
