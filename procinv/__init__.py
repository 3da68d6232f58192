"""Next-activity prediction that tells which attributes are spurious.

The names in `__all__` are the public API; everything else may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from procinv.core.errors import ProcinvError

if TYPE_CHECKING:
    from procinv.api import (
        analyze,
        audit,
        changes,
        explore,
        load_run,
        prepare,
        read_log,
        train,
        update,
    )
    from procinv.comparison.methods import compare
    from procinv.estimator import NextActivityClassifier
    from procinv.run import Run

__version__ = "0.1.0"
__all__ = [
    "NextActivityClassifier",
    "ProcinvError",
    "Run",
    "analyze",
    "audit",
    "changes",
    "compare",
    "explore",
    "load_run",
    "prepare",
    "read_log",
    "train",
    "update",
]
_HOMES = {"compare": "procinv.comparison.methods", "NextActivityClassifier": "procinv.estimator"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `procinv --help` waits for neither pandas nor torch."""
    if name not in __all__:
        raise AttributeError(f"module 'procinv' has no attribute '{name}'")
    return getattr(import_module(_HOMES.get(name, "procinv.api")), name)


def __dir__() -> list[str]:
    return __all__
