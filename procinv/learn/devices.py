"""Where the network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from procinv.errors import ProcinvError
from procinv.options import Device

_MOST_THREADS = 4


def choose_device(name: Device) -> torch.device:
    """`auto` is CUDA if there is one, else the CPU. Apple's GPU must be asked for."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    backend = torch.cuda if name == "cuda" else torch.backends.mps
    if name != "cpu" and not backend.is_available():
        raise ProcinvError(f"PyTorch finds no {name} device on this machine. Use --device cpu.")
    return torch.device(name)


@contextmanager
def small_matrices() -> Iterator[None]:
    """Few threads, as more only wait for each other, and no denormals, which shut gates breed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(min(threads, _MOST_THREADS))
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
