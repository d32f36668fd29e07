"""Short tasks on threads or on a Dask cluster.

Kernels return to Python every 50 ms or so. That gives Ctrl-C, progress and load balance at once.
"""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from penselect._utils.cluster import scatter_shared_data, wait_for_a_worker
from penselect._utils.progress import track_progress
from penselect.errors import InputError

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")

TASK_COST = 1e8
"""Work in one task. Costs everywhere are counts of operations, each about one processor cycle."""

MAX_OPERATIONS = 1e15
"""An exact search that needs more is refused."""

OPERATIONS_PER_SECOND = 3e9
OPERATIONS_PER_DAY = 86_400 * OPERATIONS_PER_SECOND

Needs = Literal["memory", "processes"] | None

_WORTH_PROCESSES = 5.0  # seconds. Processes take about two to start, and change no result.


def choose_backend_requirement(seconds: float) -> Needs:
    """What tasks that are mostly Python need, if they would take so long in all."""
    return "processes" if seconds > _WORTH_PROCESSES else None


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    label: str,
    advice: str = "",
    needs: Needs = None,
) -> Iterator[Result]:
    """Yield ``function(*task)`` for each task, in order, so that no result depends on ``n_jobs``.

    Tasks run on threads, or on the backend that the user has set in joblib. Those that write to their
    arguments need this process's "memory". Long ones that are mostly Python need "processes" to gain.
    ``label`` and ``advice`` are as for ``progress``.
    """
    if n_jobs is not None and (n_jobs == 0 or not isinstance(n_jobs, Integral)):
        raise InputError(f"n_jobs must be a number of threads, or -1 for all cores, not {n_jobs!r}.")
    results = (
        (function(*task) for task in tasks)
        if n_jobs == 1 or len(tasks) < 2
        else _run_in_pool(function, tasks, n_jobs, needs)
    )
    with track_progress(label, len(tasks), advice) as advance, closing(results):
        for result in results:
            advance()
            yield result


def _run_in_pool(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None, needs: Needs
) -> Generator[Result, None, None]:
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    prefer = "processes" if needs == "processes" else "threads"
    backend, usual = get_active_backend(prefer=prefer)
    n_jobs = n_jobs or usual or 1
    if needs == "memory" or getattr(backend, "uses_threads", False):
        # joblib polls its threads every 10 ms, which would cost a search of many short rounds a third of its time.
        pool = ThreadPoolExecutor(resolve_thread_count(n_jobs))
        try:
            yield from pool.map(lambda task: function(*task), tasks)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    if hasattr(backend, "client"):
        wait_for_a_worker(backend.client)
        if backend.effective_n_jobs(n_jobs) > 1:  # With one thread in all, joblib stays here.
            tasks = scatter_shared_data(backend.client, tasks)
    return_as = "generator" if backend.supports_return_generator else "list"
    yield from Parallel(n_jobs, prefer=prefer, return_as=return_as, max_nbytes=None)(
        delayed(function)(*task) for task in tasks
    )


def resolve_thread_count(n_jobs: int | None) -> int:
    """-1 is all cores, -2 all but one, and so on."""
    return max(_get_core_count() + 1 + n_jobs, 1) if n_jobs is not None and n_jobs < 0 else n_jobs or 1


@cache
def _get_core_count() -> int:
    from joblib import cpu_count

    return cpu_count()


def split_into_batches(count: int, cost_each: float) -> list[slice]:
    """Split ``count`` items into slices of about one task's cost."""
    step = max(1, int(TASK_COST / max(cost_each, 1.0)))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


class _SerialBlas:
    """Keeps linear algebra serial: ``n_jobs`` is the only source of threads, and rounding then repeats.

    The limit is the whole process's, so the first thread to enter sets it and the last to leave lifts it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = _get_blas_controller().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


one_blas_thread = _SerialBlas()


@cache
def _get_blas_controller() -> "ThreadpoolController":
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, which must be loaded to be found.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
