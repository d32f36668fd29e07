"""From the sites' own strict choices to the graph that the calibrated cut keeps, a few edges at a time."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import BoolArray, Int64Array
from penselect.graph.candidate_pairs import CandidatePairs
from penselect.graph.edges import join_links
from penselect.graph.node_subproblem import NodeSelection
from penselect.graph.nodewise_selector import NodewiseSelector
from penselect.graph.pair_statistics import Pairs, PairStatistics
from penselect.inference.term_statistics import NeighborTestResult

# The edges that one site may gain in a round. With one, a dense graph takes twice the rounds to the same end.
_MAX_GAINED = 3
_MAX_DROPS = 2  # A pair that keeps coming and going stays out, so the rounds end.
# A normal score below this makes an edge only in the densest graphs, so a guess at it will do.
_MIN_TESTED = 2.0


@dataclass(frozen=True, eq=False)
class EdgeSelection:
    """The sites' last word.

    Attributes
    ----------
    verdicts : dict
        The form and the neighbors of each site's law.
    links : dict
        For each site, the edges that it has evidence for.
    pairs : Pairs
    """

    verdicts: dict[int, NodeSelection]
    links: dict[int, list[NeighborTestResult]]
    pairs: Pairs


class _EdgePriorities:
    """Each edge's merit, by which a site that cannot afford all its neighbors takes the best. 0 is no edge."""

    def __init__(self, reach: CandidatePairs, verdicts: dict[int, NodeSelection]) -> None:
        self._reach = reach
        self._values = np.zeros(reach.n_slots)
        for edge in join_links({site: verdict.links for site, verdict in verdicts.items()}):
            self.set(
                [edge.source, edge.target],
                max(float(convert_log_pvalue_to_z(edge.link.log_pvalue)), _MIN_TESTED),
            )

    def set(self, ends: list[int], merit: float) -> None:
        self._values[self._reach.slots(ends, ends[::-1])] = merit

    def are_edges(self, ones: Int64Array | int, others: Int64Array | int) -> BoolArray:
        return self._values[self._reach.slots(ones, others)] > 0

    def neighbors(self, site: int) -> list[int]:
        """Best first."""
        own = self._values[self._reach.span(site)]
        linked = np.flatnonzero(own)
        return self._reach.seen_by(site)[linked[np.argsort(-own[linked], kind="stable")]].tolist()


def strict_outcome(contest: NodewiseSelector, verdicts: dict[int, NodeSelection]) -> EdgeSelection:
    """Keep the sites' own choices, and only weigh them."""
    ledger = PairStatistics(contest.scope, contest.reach)
    _weigh(contest, verdicts, ledger, {site: verdict.neighbors for site, verdict in verdicts.items()})
    links = {site: verdict.links for site, verdict in verdicts.items()}
    return EdgeSelection(verdicts, links, ledger.pairs())


def calibrated_outcome(
    contest: NodewiseSelector, verdicts: dict[int, NodeSelection], alpha: float, max_size: int | None
) -> EdgeSelection:
    """Drop and add edges until the graph is the one that the cut keeps, with each pair weighed given the rest.

    If no site has chosen a neighbor, none is added. That keeps noise empty.
    """
    if not any(verdict.links for verdict in verdicts.values()):
        return strict_outcome(contest, verdicts)
    ledger = PairStatistics(contest.scope, contest.reach)
    merits = _EdgePriorities(contest.reach, verdicts)
    drops: Counter[int] = Counter()
    changed = list(verdicts)
    while True:
        _weigh(contest, verdicts, ledger, {site: merits.neighbors(site)[:max_size] for site in changed})
        pairs = ledger.pairs()
        kept = pairs.kept(alpha)
        moved = _move(merits, pairs, kept, drops, max_size)
        if not moved:
            break
        changed = [site for site in verdicts if site in moved]

    bar = min(pairs.sizes[kept].min(initial=np.inf), pairs.sizes[~kept].max(initial=_MIN_TESTED))
    return EdgeSelection(
        {
            site: _with_edges(replace(verdict, head=ledger.heads[site]), ledger.links[site])
            for site, verdict in verdicts.items()
        },
        _supported(ledger, merits, bar),
        pairs,
    )


def _weigh(
    contest: NodewiseSelector,
    verdicts: dict[int, NodeSelection],
    ledger: PairStatistics,
    neighbors: dict[int, list[int]],
) -> None:
    # About one site that is no neighbor passes this by chance, so the exact tests grow no faster than the sites.
    least = max(float(convert_log_pvalue_to_z(-np.log(max(len(contest.scope.field), 1)))), _MIN_TESTED)
    asked = [
        (site, verdicts[site].weigher, own, least, ledger.heads.get(site, verdicts[site].head))
        for site, own in neighbors.items()
    ]
    for site, evidence in contest.evidence(asked).items():
        ledger.record(site, *evidence)


def _move(
    merits: _EdgePriorities, pairs: Pairs, kept: BoolArray, drops: Counter[int], max_size: int | None
) -> set[int]:
    """Drop the weakest edges that fail, then add the strongest that pass, and return the sites that changed.

    Each change puts a site's other scores out of date, so in one round it loses one edge or gains a few.
    """
    is_edge = merits.are_edges(pairs.ones, pairs.others)
    sizes = pairs.sizes
    failing = np.flatnonzero(is_edge & ~kept)
    passing = np.flatnonzero(kept & ~is_edge)
    moves: Counter[int] = Counter()
    for pair in [
        *failing[np.argsort(sizes[failing], kind="stable")],
        *passing[np.argsort(-sizes[passing], kind="stable")],
    ]:
        ends = [int(pairs.ones[pair]), int(pairs.others[pair])]
        if max(moves[end] for end in ends) >= (1 if is_edge[pair] else _MAX_GAINED):
            continue
        if is_edge[pair]:
            drops[pair] += 1
        elif drops[pair] >= _MAX_DROPS or (
            max_size is not None and min(len(merits.neighbors(end)) for end in ends) >= max_size
        ):
            continue
        merits.set(ends, 0.0 if is_edge[pair] else max(sizes[pair], _MIN_TESTED))
        moves.update(dict.fromkeys(ends, _MAX_GAINED if is_edge[pair] else 1))
    return set(moves)


def _with_edges(verdict: NodeSelection, links: list[NeighborTestResult]) -> NodeSelection:
    """A site's law takes all its edges. One whose neighbors are as they were keeps its form, as does a clear table."""
    if {link.neighbor for link in links} == set(verdict.neighbors):
        return verdict
    if verdict.weigher.is_lean:
        return replace(verdict, form=verdict.weigher, links=links)
    return replace(verdict, links=[link for link in links if link.neighbor in verdict.neighbors])


def _supported(
    ledger: PairStatistics, merits: _EdgePriorities, bar: float
) -> dict[int, list[NeighborTestResult]]:
    """Each site's links to its edges, where its own score reaches the ``bar`` of the cut, or is the better end's."""
    tested = {(site, link.neighbor) for site, links in ledger.links.items() for link in links}

    def is_supported(site: int, other: int) -> bool:
        rival = ledger.size(other, site) if (other, site) in tested else 0.0
        return bool(merits.are_edges(site, other)) and ledger.size(site, other) >= min(bar, rival)

    return {
        site: [link for link in links if is_supported(site, link.neighbor)]
        for site, links in ledger.links.items()
    }
