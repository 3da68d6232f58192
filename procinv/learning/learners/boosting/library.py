"""LightGBM, imported in one place and always on one thread.

On macOS, LightGBM and torch each bring an OpenMP runtime, and crash once both start threads.
"""

from procinv.core.errors import ProcinvError

try:
    import lightgbm
except (ImportError, OSError) as error:
    raise ProcinvError(
        f"LightGBM cannot be loaded ({error}). On macOS run `brew install libomp`, on Linux "
        "install libgomp1, else `pip install lightgbm`. Or train without it: --learner lstm."
    ) from None

__all__ = ["lightgbm"]
