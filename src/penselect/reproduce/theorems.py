"""The theorems of Lerasle and Takahashi, each checked on a field whose risks are exact."""

import numpy as np
import pandas as pd

from penselect.report.figures import Figure
from penselect.report.table import Table
from penselect.reproduce.figure1 import site_risks
from penselect.reproduce.study import Findings, Study, lines
from penselect.simulate import GibbsField, SiteRisks

_REPLICATES = 200
_MULTIPLES = np.array([0, 0.25, 0.5, 0.75, 0.9, 1.1, 1.25, 1.5, 2, 3, 5])
_DELTA = 20


def minimal_penalty(study: Study) -> Findings:
    """Theorems 5.1 and 5.2: penalize by multiples of the exact minimal penalty."""
    medians = np.median(study.repeat(_penalized_by_multiples, _REPLICATES, 2000), axis=0)
    table = pd.DataFrame(
        {"multiple": _MULTIPLES, "share of largest complexity": medians[0], "log risk ratio": medians[1]}
    )
    caption = (
        "Theorems 5.1 and 5.2 (Ising field, n = 2,000, medians). Below the minimal penalty, multiple 1, "
        "the selected "
        "complexity is near the largest; above it, it collapses; at twice it, the risk is the oracle's."
    )
    panels = [lines(table[["multiple", name]], ylabel=name) for name in table.columns[1:]]
    return [Table("minimal_penalty", caption, table), Figure("minimal_penalty", caption, panels)]


def _penalized_by_multiples(rng: np.random.Generator, n_rows: int) -> list[np.ndarray]:
    risks = site_risks("Ising")
    sample = risks.field.sample(n_rows, random_state=rng)
    minimal = risks.variance(sample, empirical=True)
    risk = risks.risk(sample)
    chosen = (risks.contrast(sample) + _MULTIPLES[:, None] * minimal).argmin(axis=1)
    return [minimal[chosen] / minimal.max(), np.log(risk[chosen] / risk.min())]


def concentration(study: Study) -> Findings:
    """Theorem 3.1: the variance term's upper quantile against its bound."""
    rows = []
    eta = np.linspace(0.01, 1, 100)
    log = np.log(2 * _DELTA)
    for n_rows in (100, 1000, 10_000):
        variances = study.repeat(_variances, 2 * _REPLICATES, n_rows)
        for size, drawn in zip((1, 3, 5), variances.T, strict=True):
            bound = 3 * ((1 + 8 * eta) * 2 ** (size + 1) + 4 * log / eta + 9 * log**2 / eta**4).min() / n_rows
            rows.append(
                (
                    n_rows,
                    size,
                    n_rows * np.quantile(drawn, 1 - 1 / _DELTA),
                    n_rows * bound,
                    np.mean(drawn > bound),
                )
            )
    table = pd.DataFrame(rows, columns=["n", "neighbors", "n x 95% quantile", "n x bound", "share above"])
    caption = (
        "Theorem 3.1 (Ising field, delta = 20, best eta). The variance term has the rate 1 / n, far "
        "below the bound."
    )
    return [Table("concentration", caption, table)]


def _variances(rng: np.random.Generator, n_rows: int) -> np.ndarray:
    risks = site_risks("Ising")
    nested = [risks.neighborhoods.index(tuple(range(size))) for size in (1, 3, 5)]
    return risks.variance(risks.field.sample(n_rows, random_state=rng))[nested]


def oracle(study: Study) -> Findings:
    """Theorem 3.2: the risk of the theorem's estimator against the best bias plus penalty."""
    rows = []
    for n_rows in (30, 100, 300, 1000, 3000, 10_000, 30_000):
        drawn = study.repeat(_theorem_risk, _REPLICATES, n_rows)
        rows.append(
            (
                n_rows,
                drawn.mean(),
                np.quantile(drawn, 0.95),
                (site_risks("Gibbs").bias + _theorem_penalty(n_rows)).min(),
            )
        )
    table = pd.DataFrame(rows, columns=["n", "mean risk", "95% quantile", "best bias + penalty"])
    caption = (
        "Theorem 3.2 (Gibbs field). The risk stays under the best bias plus penalty, with no need of the "
        "remainder term."
    )
    return [
        Table("oracle", caption, table),
        Figure("oracle", caption, [lines(table, xscale="log", yscale="log", ylabel="Risk")]),
    ]


def _theorem_penalty(n_rows: int) -> np.ndarray:
    return 12 * 2.0 ** np.array(list(map(len, site_risks("Gibbs").neighborhoods))) / n_rows


def _theorem_risk(rng: np.random.Generator, n_rows: int) -> float:
    risks = site_risks("Gibbs")
    sample = risks.field.sample(n_rows, random_state=rng)
    return float(risks.risk(sample)[(risks.contrast(sample) + _theorem_penalty(n_rows)).argmin()])


def bias(_: Study) -> Findings:
    """Section 4: the bias of observing only the nearest sites, against the couplings to the hidden ones."""
    pairs: dict[tuple[int, ...], float] = {
        (i, j): 0.6 ** (j - i) * (-1) ** (i * j) for j in range(10) for i in range(j)
    }
    triples = {(0, j, j + 1): 0.5**j for j in range(1, 9)}
    rows = []
    for name, terms in (("Ising", pairs), ("Gibbs", pairs | triples)):
        field = GibbsField(10, terms)
        for seen in range(9):
            # P moves by at most half the change in the local field, which ranges over twice this sum.
            bound = sum(
                abs(coupling) for sites, coupling in terms.items() if sites[0] == 0 and sites[-1] > seen
            )
            worst = np.abs(field.specification(0) - field.specification(0, range(1, seen + 1))).max()
            rows.append(
                (name, seen, SiteRisks(field, 0, seen, range(seen + 1, 10)).bias[-1] ** 0.5, worst, bound)
            )
    table = pd.DataFrame(
        rows, columns=["field", "observed neighbors", "L2 bias", "largest bias", "hidden couplings"]
    )
    caption = (
        "Section 4 (ten sites, couplings that decay geometrically). The hidden couplings' sum bounds the "
        "exact bias."
    )
    panels = [
        lines(part.iloc[:, 1:], yscale="log", title=str(name))
        for name, part in table.groupby("field", sort=False)
    ]
    return [Table("bias", caption, table), Figure("bias", caption, panels)]
