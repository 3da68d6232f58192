"""Where the network runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from procinv.core.errors import ProcinvError
from procinv.core.options.training import Device


def choose_device(name: Device) -> torch.device:
    """`auto` is CUDA if it works here, else the CPU. Apple's GPU must be asked for."""
    gpu = "cuda" if name == "auto" else name
    if gpu == "cpu" or not (obstacle := _obstacle(gpu)):
        return torch.device(gpu)
    if name == "auto":
        return torch.device("cpu")
    raise ProcinvError(obstacle)


def _obstacle(gpu: str) -> str | None:
    """A card may be there although this build of PyTorch has no kernels for it, so it is tried."""
    if not (torch.cuda if gpu == "cuda" else torch.backends.mps).is_available():
        return f"PyTorch finds no {gpu} device on this machine. Use `--device cpu`."
    if gpu == "cuda":  # cuDNN's LSTM repeats only with this, which is read at CUDA's first use
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":16:8")
    try:
        _run_first_layer_on(gpu)
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        return (
            f"PyTorch {torch.__version__} cannot train on this {gpu} device ({cause}). "
            "Install a build that supports it, or use `--device cpu`."
        )
    return None


def _run_first_layer_on(gpu: str) -> None:
    table = torch.ones(1, 1, device=gpu)
    torch.nn.functional.embedding_bag(table.long(), table, mode="sum").item()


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
