"""LightGBM, imported in one place and always on one thread.

On macOS, LightGBM and torch each bring an OpenMP runtime, and crash once both start threads.
"""

import ctypes
import zlib

import numpy as np
from numpy.typing import NDArray

from procinv.core.errors import ProcinvError

try:
    import lightgbm
except (ImportError, OSError) as error:
    raise ProcinvError(
        f"LightGBM cannot be loaded ({error}). On macOS run `brew install libomp`, on Linux "
        "install libgomp1, else `pip install lightgbm`. Or train without it: --learner lstm."
    ) from None

__all__ = ["lightgbm", "packed", "unpacked"]


def packed(booster: lightgbm.Booster) -> NDArray[np.uint8]:
    """In LightGBM's own text format, compressed."""
    return np.frombuffer(zlib.compress(booster.model_to_string().encode()), np.uint8)


def unpacked(array: NDArray[np.uint8]) -> lightgbm.Booster:
    """Loading takes no `num_threads`, so LightGBM's global limit is set for that time."""
    library, before = vars(lightgbm.basic)["_LIB"], ctypes.c_int()
    library.LGBM_GetMaxThreads(ctypes.byref(before))
    library.LGBM_SetMaxThreads(1)
    try:
        return lightgbm.Booster(model_str=zlib.decompress(array.tobytes()).decode())
    finally:
        library.LGBM_SetMaxThreads(before)
