"""The tables of a ``SubsetFit``: the models that the search met, and what is known of each column."""

import numpy as np
import pandas as pd

from penselect._utils.tail_probabilities import MIN_PVALUE, convert_z_to_log_pvalue
from penselect._utils.types import Float64Array, Int64Array
from penselect.regression.forced import compute_forced_z_scores
from penselect.regression.selector import SubsetSelector
from penselect.regression.stepwise.proxies import MIN_ODDS

_RUNNERS_UP = 5
_MAX_NAMED = 5


def tabulate_by_size(choice: SubsetSelector) -> pd.DataFrame:
    """The best model met at each size, and whether it is proven to be that size's best."""
    found = choice.found
    sizes, firsts = np.unique(found.sizes[choice.order], return_index=True)
    lines = choice.order[firsts]
    is_proven = (sizes <= found.each_size) | ((lines == choice.order[0]) & (sizes <= found.proven_size))
    # A proof covers the sizes up to one, and not just that one.
    is_lowest = found.rss[lines] <= np.minimum.accumulate(found.rss[lines])
    return pd.DataFrame(_tabulate_models(choice, lines) | {"exact": is_proven & is_lowest})


def tabulate_next_best_models(choice: SubsetSelector) -> pd.DataFrame:
    return pd.DataFrame(_tabulate_models(choice, choice.order[1 : 1 + _RUNNERS_UP]))


def _tabulate_models(choice: SubsetSelector, lines: Int64Array) -> dict[str, object]:
    found = choice.found
    design = choice.setup.design
    names = [design.names[column] for column in choice.setup.problem.columns.tolist()]
    return {
        "size": found.sizes[lines],
        "rss" if design.family == "gaussian" else "deviance": found.rss[lines],
        "criterion": found.values[lines],
        "subset": [tuple(map(names.__getitem__, found.subsets[line])) for line in lines],
    }


def tabulate_candidates(
    choice: SubsetSelector, effect_sizes: Float64Array, frequencies: Float64Array | None
) -> pd.DataFrame:
    """A row for each term. A forced one has a p-value and no probability, and one that is no candidate has probability 0."""
    setup = choice.setup
    design = setup.design
    verdict = choice.verdict
    names = [term.name for term in design.terms]
    owners = design.owners[setup.problem.columns]
    is_forced = design.support(setup.fixed)
    probabilities = np.zeros(len(names))
    np.maximum.at(probabilities, owners, verdict.probabilities[setup.problem.groups])
    z = compute_forced_z_scores(choice)
    np.fmax.at(z, owners, verdict.scores.z[setup.problem.groups])
    alternatives: list[tuple[object, ...]] = [()] * len(names)
    for member, odds in zip(verdict.rivals.members, verdict.rivals.odds, strict=True):
        likeliest = np.argsort(-odds, kind="stable")[:_MAX_NAMED]
        alternatives[setup.terms[member]] = tuple(
            names[term] for term in setup.terms[likeliest[odds[likeliest] > MIN_ODDS]]
        )
    table = {
        "column": pd.Series(names, dtype=object),
        "selected": choice.support,
        "forced": is_forced,
        "probability": np.where(is_forced, np.nan, probabilities),
        "pvalue": np.where(is_forced, np.exp(convert_z_to_log_pvalue(z)).clip(MIN_PVALUE), np.nan),
        "effect_size": effect_sizes,
        "z": z,
        "by_criterion": design.support(setup.columns(choice.preferred)),
        "undecided": design.support(setup.columns(verdict.is_undecided)) & ~choice.support,
        "alternatives": pd.Series(alternatives, dtype=object),
    }
    return pd.DataFrame(table if frequencies is None else table | {"frequency": frequencies})
