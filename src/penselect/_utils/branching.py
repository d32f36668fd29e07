"""Branch and bound in rounds of short tasks, which share the bar only between rounds.

That schedule does not depend on the threads, so neither does the result when the budget runs out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from penselect._utils.parallel import TASK_COST, run_tasks
from penselect._utils.progress import track_progress

States = NDArray[np.int8]
"""Whether each thing that can be chosen is in, out or free: of one node, or of several. All 0 is the root."""

LESS_EFFORT = "A lower effort (--effort), or a max_size (--max-size), shortens it."

_TASKS_PER_ROUND = 16
_MAX_TASKS_PER_ROUND = 512
_TASKS_PER_WIDENING = 4
_NODES_PER_TASK = 64


class Explored(NamedTuple):
    """The best node below the bar, if any was found; the nodes that are still open; the operations spent."""

    best: States | None
    open_nodes: States
    spent: float


def explore_in_rounds(
    explore: Callable[..., tuple[float, States, States, float]],
    problem: tuple[Any, ...],
    width: int,
    *,
    bar: float,
    budget: float,
    node_cost: float,
    n_jobs: int | None,
    label: str,
) -> Explored:
    """Explore a tree whose nodes have ``width`` states.

    ``explore(*problem, nodes, bar, budget)`` returns its lowest value, that node, the nodes that it left and what
    it spent. Every task may spend at least ``node_cost``.
    """
    nodes = np.zeros((1, width), dtype=np.int8)
    best = None
    spent = 0.0
    with track_progress(label, budget, LESS_EFFORT) as advance:
        while len(nodes) and spent < budget:
            # A search that has run long gets wider rounds, for the sake of clusters.
            room = min(
                _TASKS_PER_ROUND + int(spent / (_TASKS_PER_WIDENING * TASK_COST)), _MAX_TASKS_PER_ROUND
            )
            active = nodes[: _NODES_PER_TASK * room]
            count = min(len(active), room)
            share = min(TASK_COST * (count / room) ** 2 + node_cost, (budget - spent) / count)
            tasks = [(*problem, active[task::count].copy(), bar, share) for task in range(count)]
            left = []
            for value, states, unfinished, used in run_tasks(explore, tasks, n_jobs=n_jobs, label=""):
                if value < bar:
                    bar = value
                    best = states
                left.append(unfinished)
                spent += used
                advance(used)
            nodes = np.concatenate([*left, nodes[len(active) :]])
    return Explored(best, nodes, spent)
