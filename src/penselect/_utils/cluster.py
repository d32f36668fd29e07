"""Dask clusters: waiting for a worker, and sending what tasks share once, not with every task."""

import logging
import pickle
import warnings
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from penselect.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

WORKER_WAIT = 30
"""Seconds to wait for a cluster's first worker: enough for one that is starting, not for one in a queue."""

_sent: dict[tuple[str, int], Any] = {}


def wait_for_a_worker(client: "Client") -> None:
    """Return once the cluster has a worker. One that scales by itself gets workers only when it has tasks."""
    if client.nthreads() or getattr(client.cluster, "_adaptive", None):
        return
    logging.getLogger("penselect").warning(
        "The Dask scheduler has no workers yet. Waiting up to %s s.", WORKER_WAIT
    )
    try:
        client.wait_for_workers(1, timeout=WORKER_WAIT)
    except TimeoutError as error:
        raise InputError(
            f"The Dask scheduler at {client.scheduler.address} has no workers. Start some, and run this again."
        ) from error


def scatter_shared_data(client: "Client", tasks: Sequence[tuple[Any, ...]]) -> Sequence[tuple[Any, ...]]:
    """Replace the arrays and objects that all tasks share by futures."""
    shared = {
        index: _scatter_value(client, value)
        for index, value in enumerate(tasks[0])
        if (isinstance(value, np.ndarray) or hasattr(value, "__dataclass_fields__"))
        and all(task[index] is value for task in tasks)
    }
    return [tuple(shared.get(index, value) for index, value in enumerate(task)) for task in tasks]


def _scatter_value(client: "Client", value: Any) -> Any:
    """The value's future, kept for as long as the value lives.

    It is the result of a task, because scattered data dies with its worker and a task can be run again.
    """
    key = (client.id, id(value))
    if key not in _sent:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            _sent[key] = client.submit(_OpaquePayload(value), pure=False)
        weakref.finalize(value, _sent.pop, key, None)
    return _sent[key]


class _OpaquePayload:
    """A value that travels as one pickle, which Dask does not look into and which does not keep the value alive."""

    def __init__(self, value: Any) -> None:
        self.content = pickle.dumps(value, protocol=5)

    def __call__(self) -> Any:
        return pickle.loads(self.content)
