"""Figure 1 of Lerasle and Takahashi: risk against the oracle's, on two fields of nine sites."""

from collections.abc import Hashable
from functools import cache
from types import ModuleType

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from penselect._utils.types import Float64Array
from penselect.graph.encoding import encode_categories
from penselect.plot.arrangement import Arrangement
from penselect.plot.network import draw_network
from penselect.plot.style import GREEN
from penselect.report.figures import Figure, Panel
from penselect.report.table import Table
from penselect.reproduce.study import Findings, Study, lines
from penselect.search.constraints import SearchConstraints
from penselect.search.contingency.criterion import TableCriterion
from penselect.search.contingency.selection import select_tables
from penselect.simulate import GibbsField, SiteRisks, paper_gibbs, paper_ising
from penselect.slope.path import penalty_path
from penselect.slope.rules import find_jump_constants

SITE = 8
MAX_SIZE = 5
FIELDS = {"Ising": paper_ising, "Gibbs": paper_gibbs}

_ROWS = (10, 25, 50, 75, 100, 150, 200, 300, 400, 500)
_REPLICATES = 200
_CRITERIA = {
    "default": TableCriterion(),
    "theorem": TableCriterion("theory", max_size=MAX_SIZE),
    "literal jump": TableCriterion("jump", max_size=MAX_SIZE),
}


@cache
def site_risks(name: str, max_size: int = MAX_SIZE) -> SiteRisks:
    """The risks of the paper's site 9 in one of its fields."""
    return SiteRisks(FIELDS[name](), SITE, max_size)


def figure1(study: Study) -> Findings:
    """Median log risk ratios, and the four panels."""
    tables = []
    panels = []
    for name, letters in zip(FIELDS, ("AB", "CD"), strict=True):
        medians = [np.median(study.repeat(log_risk_ratios, _REPLICATES, name, n), axis=0) for n in _ROWS]
        table = pd.DataFrame(medians, columns=[*_CRITERIA, "sup norm"])
        table.insert(0, "n", _ROWS)
        caption = (
            f"Figure 1{letters[1]}, {name} field: median log(risk / oracle's risk) over "
            f"{study.count(_REPLICATES)} replicates. The paper "
            "reports 0 from n = 50 on for its slope rule. The sup-norm method is our reading of its baseline."
        )
        tables.append(Table(f"figure1_{name.lower()}", caption, table))
        panels += [
            _field_panel(FIELDS[name](), f"{letters[0]}: {name} field"),
            lines(table, ylabel="Median log risk ratio", title=letters[1]),
        ]
    return [
        *tables,
        Figure(
            "figure1",
            "Figure 1. Green triangles are three-way terms; site 9 is estimated.",
            panels,
            columns=2,
        ),
    ]


def log_risk_ratios(rng: np.random.Generator, name: str, n_rows: int) -> list[float]:
    """One replicate. The oracle has at most five neighbors, as in the paper, and the default has no limit."""
    every = site_risks(name, SITE)
    limited = site_risks(name)
    sample = every.field.sample(n_rows, random_state=rng)
    scope = SearchConstraints.unrestricted(encode_categories(sample), np.array([SITE]))
    risks = every.risk(sample)
    chosen = [select_tables(scope, criterion, n_jobs=1)[SITE].neighbors for criterion in _CRITERIA.values()]
    chosen.append(_sup_norm_choice(limited, sample))
    return [
        np.log(risks[every.neighborhoods.index(own)] / risks[: len(limited.neighborhoods)].min())
        for own in chosen
    ]


def _sup_norm_choice(risks: SiteRisks, sample: pd.DataFrame) -> tuple[int, ...]:
    """Minimize -(largest estimate) + C sqrt(log(n N) / (n p)), p being the rarest configuration's frequency."""
    largest, rarest = risks.extremes(sample)
    path = penalty_path(-largest, np.sqrt(np.log(len(sample) * len(largest)) / (len(sample) * rarest)))
    return risks.neighborhoods[path.select(2 * find_jump_constants(path)[0])]


def _field_panel(field: GibbsField, title: str) -> Panel:
    where: dict[Hashable, Float64Array] = {
        site + 1: np.array([site % 3 + 0.2 * (site // 3 == 1), -(site // 3) + 0.2 * (site % 3 == 1)])
        for site in range(9)
    }
    where[5] = np.array([0.65, -1.15])  # off the diagonal, so that the edge from 1 to 9 shows
    pairs = [
        (sites[0] + 1, sites[1] + 1, 1.0, int(np.sign(term[0, 0])))
        for sites, term in field.terms.items()
        if len(sites) == 2
    ]

    def draw(_: ModuleType, ax: Axes) -> None:
        for sites in (sites for sites in field.terms if len(sites) == 3):
            ax.fill(*np.array([where[site + 1] for site in sites]).T, color=GREEN, alpha=0.25, zorder=0)
        edges = pd.DataFrame(pairs, columns=["source", "target", "strength", "sign"])
        draw_network(edges, ax, Arrangement(where, {}, list(where)), largest=2.0)
        ax.set_title(title)

    return draw
