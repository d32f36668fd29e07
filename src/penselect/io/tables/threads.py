"""Threads for reading, which are Arrow's number and change no result."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 8
# The rows of a column. For fewer, the time goes to Python, which threads do not share out.
_WORTH_A_THREAD = 20_000


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As ``map``, on threads. It takes the same few items ahead on any machine, so memory stays bounded."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(min(pa.cpu_count(), _AHEAD))
    try:
        for item in chain(first, items):
            pending.append(pool.submit(function, item))
            if len(pending) == _AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_columns(function: Callable[[Item], Result], columns: Iterable[Item], n_rows: int) -> list[Result]:
    """Apply a function to each column, on threads if they are long."""
    return list((map_ahead if n_rows >= _WORTH_A_THREAD else map)(function, columns))


def pop_items(items: list[Item]) -> Iterator[Item]:
    """Yield a list's items while emptying it, so that each can be freed once it has been used."""
    items.reverse()
    while items:
        yield items.pop()
