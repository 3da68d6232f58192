"""Where the network runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from procinv.core.errors import ProcinvError
from procinv.core.options.training import Device


def choose_device(name: Device) -> torch.device:
    """`auto` is CUDA if there is one, else the CPU. Apple's GPU must be asked for."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":  # cuDNN's LSTM repeats only with this, which is read at CUDA's first use
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    backend = torch.cuda if name == "cuda" else torch.backends.mps
    if name != "cpu" and not backend.is_available():
        raise ProcinvError(f"PyTorch finds no {name} device on this machine. Use --device cpu.")
    return torch.device(name)


@contextmanager
def one_thread() -> Iterator[None]:
    """At these sizes threads mostly wait for each other, and on a busy machine for very long."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def without_denormals() -> Iterator[None]:
    """Shut gates breed them, and some processors are slow with them."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Makes a seed give the same network again on CUDA, whose quickest sums are in no set order.

    A CPU needs no such help, and the switch imports torch's compiler.
    """
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
