"""Where the public logs are. It imports little, since some benchmarks measure memory."""

import os
import sys
from pathlib import Path


def log_path(stem: str) -> Path:
    if "PROCINV_DATA" not in os.environ:
        sys.exit("Set PROCINV_DATA to the folder whose logs/ holds the public logs.")
    return Path(os.environ["PROCINV_DATA"]) / "logs" / f"{stem}.xes.gz"
