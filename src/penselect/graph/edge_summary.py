"""From the sites' links to what users read of each pair: its effect, its probability, and what is in doubt."""

from dataclasses import replace

import numpy as np
import pandas as pd

from penselect._utils.tail_probabilities import convert_log_pvalue_to_z
from penselect._utils.types import BoolArray, Int64Array
from penselect.graph.credible_sets import find_inconclusive_pairs
from penselect.graph.edges import Edge, join_links
from penselect.graph.effects import compute_pair_effects
from penselect.graph.node_subproblem import NodeSubproblem
from penselect.graph.nodewise_selector import NodewiseSelector
from penselect.graph.stepwise import EdgeSelection
from penselect.inference.fdr import estimate_nonnull_probabilities
from penselect.inference.term_statistics import NeighborTestResult

_TELLING_INFLATION = 1.5  # A pair that a smaller one keeps out was borderline anyway.

StandIns = dict[int, dict[int, dict[int, float]]]
"""For each site and each of its neighbors, the sites that would serve as well, with their odds."""


class EdgeSummarizer:
    """The pairs of a scope's sites.

    Parameters
    ----------
    contest : Contest
    outcome : Outcome
    required : (sites, sites) or None
        The pairs among the scope's ``given`` that are edges, and not covariates.
    """

    def __init__(self, contest: NodewiseSelector, outcome: EdgeSelection, required: BoolArray | None) -> None:
        self._contest = contest
        self._scope = scope = contest.scope
        self._outcome = outcome
        self._chosen = join_links(outcome.links)
        self._required = [] if required is None else join_links(self._required_links(required))
        ends = np.array([(edge.source, edge.target) for edge in self._chosen], dtype=np.int64).reshape(-1, 2)
        self._places = outcome.pairs.places(ends[:, 0], ends[:, 1])
        self._neighbors: list[set[int]] = [set(scope.given_to(site)) for site in range(len(scope.field))]
        for edge in self._chosen:
            self._neighbors[edge.source].add(edge.target)
            self._neighbors[edge.target].add(edge.source)

    def edges(self) -> list[Edge]:
        probabilities = self._outcome.pairs.probabilities[self._places].tolist()
        stand_ins = self._stand_ins()
        edges = [
            _add_alternatives(edge, own, stand_ins)
            for edge, own in zip(self._chosen, probabilities, strict=True)
        ]
        return self._with_effects([*edges, *self._weighed_required()])

    def undecided(self, *, only_mutual: bool) -> tuple[tuple[Int64Array, Int64Array], pd.DataFrame]:
        """The two sites of each undecided pair, and its line. ``only_mutual`` says which edges the graph keeps."""
        pairs = self._outcome.pairs
        is_edge = np.zeros(len(pairs.ones), dtype=bool)
        is_edge[self._places] = [edge.mutual or not only_mutual for edge in self._chosen]
        chosen, table = find_inconclusive_pairs(pairs, is_edge)
        return (pairs.ones[chosen], pairs.others[chosen]), table

    def hidden_pairs(self, alpha: float) -> list[tuple[int, int]]:
        """Those that are no edge, but would pass Bonferroni's level if the rows were independent; clearest first."""
        pairs = self._outcome.pairs
        sizes = pairs.sizes * np.sqrt(pairs.inflation)
        sizes[self._places] = 0.0
        hidden = np.flatnonzero((sizes >= pairs.strict_size(alpha)) & (pairs.inflation > _TELLING_INFLATION))
        hidden = hidden[np.argsort(-sizes[hidden], kind="stable")]
        return list(zip(pairs.ones[hidden].tolist(), pairs.others[hidden].tolist(), strict=True))

    def _required_links(self, required: BoolArray) -> dict[int, list[NeighborTestResult]]:
        """They were conditioned on, and so have had no test."""
        scope = self._scope
        links = {}
        for site, verdict in self._outcome.verdicts.items():
            if own := np.flatnonzero(required[site]).tolist():
                rest = [other for other in (*scope.given_to(site), *verdict.neighbors) if other not in own]
                links[site] = self._contest.view(site).links(site, verdict.form, own, rest)
        return links

    def _weighed_required(self) -> list[Edge]:
        """With the probability that the data alone would give each, beside the other pairs."""
        if not self._required:
            return []
        pairs = self._outcome.pairs
        scores = np.append(
            convert_log_pvalue_to_z([edge.link.log_pvalue for edge in self._required]), pairs.main
        )
        probabilities = estimate_nonnull_probabilities(
            np.abs(scores), np.zeros(len(scores), dtype=bool), n_unseen=pairs.n_unseen
        )
        return [
            replace(edge, probability=own) for edge, own in zip(self._required, probabilities, strict=False)
        ]

    def _stand_ins(self) -> StandIns:
        calls = []
        for site, verdict in self._outcome.verdicts.items():
            neighbors = self._neighbors[site]
            if asked := sorted(neighbors.difference(self._scope.given_to(site))):
                calls.append((site, verdict, neighbors, asked))
        return self._contest.each(NodeSubproblem.stand_ins, calls, "Looking for alternatives")

    def _with_effects(self, edges: list[Edge]) -> list[Edge]:
        signed = [index for index, edge in enumerate(edges) if edge.link.sign]
        whole = self._contest.whole
        effects = compute_pair_effects(
            self._scope.field,
            [(edges[index].source, edges[index].target) for index in signed],
            [self._given_for(edges[index]) for index in signed],
            None if whole is None else whole.correlations,
        )
        found = dict(zip(signed, effects.tolist(), strict=True))
        return [
            _add_effect(edge, found[index]) if index in found else edge for index, edge in enumerate(edges)
        ]

    def _given_for(self, edge: Edge) -> list[int]:
        """The neighbors of both ends stand for all other sites, but an end's stand-in would take the effect away."""
        given = (self._neighbors[edge.source] | self._neighbors[edge.target]) - {edge.source, edge.target}
        return sorted(given - {site for pair in edge.alternatives for site in pair})


def _add_alternatives(edge: Edge, probability: float, stand_ins: StandIns) -> Edge:
    source, target = edge.source, edge.target
    odds = {(source, other): own for other, own in stand_ins.get(source, {}).get(target, {}).items()}
    odds |= {(other, target): own for other, own in stand_ins.get(target, {}).get(source, {}).items()}
    return replace(edge, probability=probability / (1 + sum(odds.values())), alternatives=tuple(odds))


def _add_effect(edge: Edge, effect: float) -> Edge:
    """A sign that the effect contradicts is no direction."""
    if effect * edge.link.sign > 0:
        return replace(edge, effect=effect)
    return replace(edge, link=replace(edge.link, sign=0))
