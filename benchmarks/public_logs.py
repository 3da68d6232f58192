"""Where the public logs are. It imports little, since some benchmarks measure memory."""

import sys
from pathlib import Path

from procinv.core.errors import ProcinvError
from procinv_datasets.catalogue import require


def log_path(name: str) -> Path:
    """The log of that name in the catalogue, from PROCINV_DATA or from `procinv datasets fetch`."""
    try:
        return require(name).paths[0]
    except ProcinvError as error:
        sys.exit(str(error))
