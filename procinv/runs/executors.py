"""Where jobs run. A job is prepared data and a function of them, which must pickle."""

import threading
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Integral
from typing import Any, TypeVar

import loky

from procinv import __version__
from procinv.core.errors import ProcinvError
from procinv.preparation.prepared import Prepared

Result = TypeVar("Result")
Work = tuple[Prepared, Callable[[Prepared], Result]]
Finished = Generator[tuple[int, Result], None, None]

_MOST_BY_DEFAULT = 8  # each process holds torch and its own copy of the data
_IDLE_SECONDS = 60  # after which the workers of a killed parent end too
_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 120
_SINGLE_THREADED = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}

_worker_data: dict[str, Prepared] = {}
# torch's seed and thread count belong to the process, which a Dask worker's threads share.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Executor:
    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and not is_count(self.workers):
            raise ProcinvError(f"--workers is {self.workers!r}. Give 1 or more.")
        if self.workers and self.scheduler:
            raise ProcinvError("--workers counts local processes. Leave it or --scheduler out.")

    def finished(self, jobs: Sequence[Work[Result]]) -> Finished[Result]:
        """Each job's place in `jobs` with its result, as soon as that is known."""
        if self.scheduler:
            return _run_on_cluster(jobs, self.scheduler)
        return _run_locally(jobs, self.workers)


def is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _run_locally(jobs: Sequence[Work[Result]], workers: int | None) -> Finished[Result]:
    """In `workers` processes, by default one a core. A single worker is this process."""
    workers = min(workers or min(loky.cpu_count(), _MOST_BY_DEFAULT), len(jobs))
    if workers <= 1:
        yield from enumerate(_run(*job) for job in jobs)
        return
    pool = loky.ProcessPoolExecutor(
        workers,
        timeout=_IDLE_SECONDS,
        initializer=_receive,
        initargs=(_distinct_data(jobs),),
        env=_SINGLE_THREADED,
    )
    try:
        futures = {
            pool.submit(_run_on_received, data.fingerprint, work): index
            for index, (data, work) in enumerate(jobs)
        }
        for future in as_completed(futures):
            yield futures[future], future.result()
    except BrokenProcessPool:
        raise ProcinvError(
            "A worker process was killed, perhaps for lack of memory. "
            "Run the same command again with fewer --workers."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _run_on_cluster(jobs: Sequence[Work[Result]], address: str) -> Finished[Result]:
    """On a Dask cluster. Its workers need procinv, but no folder in common with this machine."""
    try:
        import distributed
    except ImportError:
        raise ProcinvError(
            "--scheduler needs Dask, which the extra procinv[cluster] brings. "
            "In procinv's clone, run: pip install '.[cluster]'"
        ) from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ProcinvError(
            f"No Dask scheduler answers at '{address}' ({error}). Start one with `dask scheduler` "
            "and give its address, such as tcp://HOST:8786, or leave --scheduler out."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
            # A lambda travels by value, so that a worker without procinv can answer too.
            versions = client.run(lambda: import_module("procinv").__version__, on_error="return")
            for worker, version in versions.items():
                if version != __version__:  # results are saved under this version's keys
                    found = f"procinv {version}" if isinstance(version, str) else "no procinv"
                    raise ProcinvError(
                        f"The Dask worker {worker} has {found}. Install procinv {__version__} "
                        "there, as on this machine, and start the worker again."
                    )
            # The scheduler keeps a task's data for workers that restart; scattered data are lost.
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                sent = {
                    fingerprint: client.submit(replace, data, workspace=None, pure=False)
                    for fingerprint, data in _distinct_data(jobs).items()
                }
            futures = {
                client.submit(_run, sent[data.fingerprint], work, pure=False): index
                for index, (data, work) in enumerate(jobs)
            }
            for future in dask.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (TimeoutError, dask.KilledWorker, dask.client.FutureCancelledError) as error:
            raise ProcinvError(
                f"The cluster at '{address}' has no workers, or lost them ({error}). "
                f"Start some with `dask worker {address}`, and run this again."
            ) from None


def _distinct_data(jobs: Sequence[Work[Result]]) -> dict[str, Prepared]:
    return {data.fingerprint: data for data, _ in jobs}


def _receive(data: dict[str, Prepared]) -> None:
    _worker_data.update(data)


def _run_on_received(fingerprint: str, work: Callable[[Prepared], Result]) -> Result:
    return _run(_worker_data[fingerprint], work)


def _run(data: Prepared, work: Callable[[Prepared], Result]) -> Result:
    from procinv.learning.learners.lstm.devices import one_thread  # late: it imports torch

    with _ONE_AT_A_TIME, one_thread():  # sums then have one order, wherever the job runs
        return work(data)
