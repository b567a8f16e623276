"""Settings for the whole process that make `edge-capture` start sooner and hold less memory."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# sqlite-utils and xgboost import these wherever they are installed, which doubles the time to start.
_UNUSED_LIBRARIES = ("pandas", "sklearn")
_MALLOC_OPTIONS = {
    -8: 1,  # M_ARENA_MAX: or each thread would keep freed frames in a heap of its own
    -3: 32 << 20,  # M_MMAP_THRESHOLD and
    -1: 128 << 20,  # M_TRIM_THRESHOLD: the next frame reuses this one's pages, and need not fault them in
}


def tune_process() -> None:
    """To be called before NumPy is imported or any thread started."""
    gc.set_threshold(50_000)  # a cracked frame's paths are that many lists, none of them in a cycle
    sys.setswitchinterval(0.0005)  # a worker back from the network would wait 5 ms for the interpreter
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin on the cores that ours need
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")  # likewise
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


@contextmanager
def quick_imports(*also_unused: str) -> Iterator[None]:
    """Modules live for ever, so the garbage collector need never look at them."""
    hidden = [name for name in (*_UNUSED_LIBRARIES, *also_unused) if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]


@contextmanager
def quick_vision_imports() -> Iterator[None]:
    """Without the parts of Numba, XGBoost and NumPy that are optional, slow to load, and of no use here."""
    with quick_imports():
        import numpy

        # SciPy asks NumPy for all it has, which would load its tools for Fortran and for tests.
        spared = [name for name in ("f2py", "testing") if name not in vars(numpy)]
        vars(numpy).update(dict.fromkeys(spared))
        import scipy.sparse  # noqa: F401  # for XGBoost; before SciPy 1.16 it needs what is hidden below

        for name in spared:
            if vars(numpy)[name] is None:
                del vars(numpy)[name]
    with quick_imports("yaml", "scipy.linalg", "scipy.special"):
        yield
