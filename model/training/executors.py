"""Where the tasks of a training run: in this process, in local worker processes or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from model.errors import NewsmeshError

T = TypeVar("T")

CONNECT_SECONDS = 20


@dataclass(frozen=True)
class Runner:
    executor: Executor | None = None
    workers: int = 1

    def map(self, task: Callable[..., T], arguments: Iterable[tuple[Any, ...]]) -> Iterator[T]:
        """Results in order, so that sums come out the same wherever they are made. Only a few wait at any time."""
        if self.executor is None:
            yield from (task(*given) for given in arguments)
            return
        waiting: deque[Future[T]] = deque()
        for given in arguments:
            waiting.append(self.executor.submit(task, *given))
            if len(waiting) > self.workers:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


@contextmanager
def local_runner(workers: int) -> Iterator[Runner]:
    if workers == 1:
        yield Runner()
        return
    from loky import BrokenProcessPool, ProcessPoolExecutor

    executor = ProcessPoolExecutor(workers, env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"})
    try:
        yield Runner(executor, workers)
    except BrokenProcessPool as error:
        raise NewsmeshError("A worker process died, perhaps for lack of memory. Try fewer --workers.") from error
    finally:
        executor.shutdown(kill_workers=True)


@contextmanager
def dask_runner(address: str) -> Iterator[Runner]:
    """Dask runs the task of a lost worker again. Tasks write whole files under fixed names, so that does no harm."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import resolve_address
    except ImportError:
        raise NewsmeshError('--scheduler needs Dask. In the source folder, run: pip install ".[dask]"') from None
    try:
        resolve_address(address)  # a client with a malformed address hangs when it is closed
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NewsmeshError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise NewsmeshError(f"The Dask scheduler at {address} has no workers.") from error
        try:
            yield Runner(client.get_executor(pure=False), sum(client.nthreads().values()))
        except KilledWorker as error:
            raise NewsmeshError("One task killed several Dask workers. Give each at least 2 GB of memory.") from error
        except FileNotFoundError as error:
            raise NewsmeshError(f"A Dask worker cannot see {error.filename}. All need the same shared disk.") from error
