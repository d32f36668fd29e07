"""A regression's result in words."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from penselect._utils.validation import format_count, format_list

if TYPE_CHECKING:
    from penselect.regression.fit import LassoFit, LinearFit, SubsetFit

RATIO_NAMES = {"binomial": "odds_ratio", "poisson": "rate_ratio"}

_LARGEST_LOG_RATIO = 20.0  # A column in very small units has ratios that say nothing.
_MIN_PRINTED_PVALUE = 1e-4
_MAX_NAMES = 30
_MAX_PHRASES = 4
_SURE = 0.9  # A selected column with a lower probability has its alternatives named.


class SummarySections(NamedTuple):
    """What was found, what could make it wrong, and how it was searched."""

    finding: list[str]
    doubts: list[str]
    search: list[str]


def describe_selection(fit: "LinearFit") -> str:
    selected = _list_unforced(fit)
    chosen = f": {format_list(selected, _MAX_NAMES)}" if selected else ""
    n_terms = sum(bool(term.columns) for term in fit.terms) - len(fit.forced)
    is_plain = all(term.inputs == (term.name,) for term in fit.terms)
    columns = format_count(n_terms, "column" if is_plain else "term")
    forced = f" Forced into the model: {format_list(_describe_forced(fit), _MAX_NAMES)}." * bool(fit.forced)
    return f"Selected {len(selected)} of {columns}, from {format_count(fit.n_rows, 'row')}{chosen}.{forced}"


def _list_unforced(fit: "LinearFit") -> list[Hashable]:
    return [name for name in fit.selected if name not in fit.forced]


def _describe_forced(fit: "LinearFit") -> list[str]:
    """Return each forced term with the p-value of its test. A lasso has no tests."""
    candidates = getattr(fit, "candidates", {})
    pvalues = (
        dict(zip(candidates["column"], candidates["pvalue"], strict=True)) if "pvalue" in candidates else {}
    )
    return [f"{name}{_format_pvalue(pvalues.get(name, math.nan))}" for name in fit.forced]


def _format_pvalue(pvalue: float) -> str:
    if math.isnan(pvalue):
        return ""
    return f" (p = {pvalue:.2g})" if pvalue >= _MIN_PRINTED_PVALUE else f" (p < {_MIN_PRINTED_PVALUE:g})"


def describe_noise(fit: "LinearFit") -> str:
    return (
        f"The intercept is {fit.intercept:.4g}, and the noise's standard deviation is about {fit.sigma:.4g}."
    )


def summarize_subset_fit(fit: "SubsetFit") -> SummarySections:
    """A row that alone changes the choice is part of the finding, and so is an effect whose column is unclear."""
    return SummarySections(
        [
            describe_selection(fit),
            *_describe_influential_rows(fit),
            *_describe_inconclusive_columns(fit),
            *_describe_directions(fit),
            *_describe_model(fit),
        ],
        [*_describe_row_dependence(fit), *_describe_proxies(fit), *_describe_error_control(fit)],
        [_describe_search(fit), *_describe_tests(fit), _describe_intercept(fit)],
    )


def summarize_lasso_fit(fit: "LassoFit") -> SummarySections:
    doubt = "The lasso aims at prediction. It keeps columns that may be noise, and no test was made."
    return SummarySections(
        [describe_selection(fit)],
        [doubt],
        [f"The lasso's alpha is {fit.alpha:.4g}, on standardized columns.", describe_noise(fit)],
    )


def describe_outcome(fit: "SubsetFit") -> str:
    """What the model is of."""
    if fit.classes is not None:
        return f"the chance of {fit.target} = {fit.classes[1]}"
    return f"the rate of {fit.target}" if fit.exposure is not None else fit.target


def list_hidden_columns(fit: "SubsetFit") -> list[str]:
    """Those of the table of coefficients that a terminal has no room for, or that are empty."""
    table = fit.coefficient_table
    hidden = ["effect_low", "effect_high", *["role"] * (not fit.forced)]
    if ratio := RATIO_NAMES.get(fit.family):
        is_legible = (table["coefficient"].abs() < _LARGEST_LOG_RATIO).all()
        hidden += ["low", "high"] if is_legible else [ratio, f"{ratio}_low", f"{ratio}_high"]
    return [name for name in table if name in hidden or (name == "reference" and table[name].isna().all())]


def _describe_influential_rows(fit: "SubsetFit") -> list[str]:
    lines = []
    for row, target, selected in fit.influential_rows.itertuples(index=False):
        value = f"{target:g}" if isinstance(target, float) else target
        lines.append(
            f"Check {fit.row_word} {row}, whose target is {value}: it stands out, and alone changes the choice. "
            f"Without it, the choice is {format_list(selected, _MAX_NAMES) or 'no column'}."
        )
    return lines


def _describe_proxies(fit: "SubsetFit") -> list[str]:
    table = fit.candidates
    if fit.alpha is None or not len(own := table[table["selected"] & (table["probability"] < _SURE)]):
        return []
    pairs = [
        f"{name} for {format_list(others)}"
        for name, others in zip(own["column"], own["alternatives"], strict=True)
        if others
    ]
    return [
        f"An effect is clear, but its column may be standing in for a correlated one: {_join_first_phrases(pairs)}."
    ] * bool(pairs)


def _join_first_phrases(phrases: list[str]) -> str:
    more = f"; and {len(phrases) - _MAX_PHRASES} more" * (len(phrases) > _MAX_PHRASES)
    return "; ".join(phrases[:_MAX_PHRASES]) + more


def _describe_inconclusive_columns(fit: "SubsetFit") -> list[str]:
    if not len(fit.candidates) or not len(own := fit.candidates[fit.candidates["undecided"]]):
        return []
    own = own.sort_values("z", ascending=False, kind="stable")
    families = [
        " or ".join(map(str, (name, *others)))
        for name, others in zip(own["column"], own["alternatives"], strict=True)
    ]
    return [
        "There is evidence of an effect, but the data cannot tell of which of some correlated columns: "
        f"{_join_first_phrases(families)}. Those are left out."
    ]


def _describe_row_dependence(fit: "SubsetFit") -> list[str]:
    if not fit.if_independent:
        return []
    too = " too" if fit.selected else ""
    return [
        f"The rows do not look independent. If they were, {format_list(fit.if_independent)} would be selected{too}. "
        "If rows that are alike have nothing in common beyond these columns, give --no-time-series "
        "(time_series=False)."
    ]


def _describe_directions(fit: "SubsetFit") -> list[str]:
    """Largest first. A factor, a curve or a part of a product has no one direction."""
    if "effect_size" not in fit.candidates or not _list_unforced(fit):
        return []
    used = np.flatnonzero(fit.support)
    firsts = np.cumsum([0, *(len(term.columns) for term in fit.terms)])
    parts = {part.name for index in used for part in getattr(fit.terms[index], "parts", ())}
    by_verb: dict[str, list[Hashable]] = {"rises with": [], "falls with": [], "depends on": []}
    for index in used[np.argsort(-fit.candidates["effect_size"].to_numpy()[used], kind="stable")].tolist():
        term = fit.terms[index]
        if term.name in fit.forced:
            continue
        if len(term.columns) > 1 or term.name in parts or hasattr(term, "parts"):
            by_verb["depends on"].append(term.name)
        elif term.columns:
            by_verb["rises with" if fit.coefficients[firsts[index]] > 0 else "falls with"] += term.columns
    phrases = "; ".join(f"{verb} {format_list(names)}" for verb, names in by_verb.items() if names)
    return [f"Other things equal, {describe_outcome(fit)} {phrases}."]


def _describe_model(fit: "SubsetFit") -> list[str]:
    if fit.r_squared is None or not fit.selected:
        return []
    if fit.family == "gaussian":
        return [f"The model explains {fit.r_squared:.0%} of the variance."]
    explained = f"explains {fit.r_squared:.0%} of the deviance"
    if fit.classes is not None:
        return [f"A logistic model of {fit.classes[1]} against {fit.classes[0]} {explained}."]
    return [
        f"A Poisson model {explained}, and the counts vary {fit.sigma**2:.3g} times as much as Poisson's do."
    ]


def _describe_intercept(fit: "SubsetFit") -> str:
    return describe_noise(fit) if fit.family == "gaussian" else f"The intercept is {fit.intercept:.4g}."


def _describe_error_control(fit: "SubsetFit") -> list[str]:
    if fit.alpha is None:
        return [
            "The criterion's own choice stands, with no test, so some of its columns may be noise."
        ] * bool(_list_unforced(fit))
    left_out = "A column that is left out may still have an effect too weak for these rows to show."
    if not _list_unforced(fit):
        return [left_out]
    return [
        f"On average at most {100 * fit.alpha:g}% of such a list is false. An effect need not be a cause. {left_out}"
    ]


def _describe_search(fit: "SubsetFit") -> str:
    proof = f"The search is exact: no model of up to {format_count(fit.max_size, 'coefficient')} has a better criterion."
    if not fit.exact:
        proof = (
            f"The search is not exact. No model of up to {format_count(fit.proven_size, 'coefficient')} has a better "
            f"criterion; larger ones, up to {fit.max_size}, were searched heuristically."
        )
        if fit.lower_bound is not None and fit.criterion > 0:
            gap = math.ceil(1000 * (1 - fit.lower_bound / fit.criterion)) / 10
            proof += f" None can better it by more than {gap:g}%."
    return proof


def _describe_tests(fit: "SubsetFit") -> list[str]:
    if fit.alpha is None:
        return []
    table = fit.candidates
    changes = [
        f"{verb} {format_list(table['column'][which])}"
        for verb, which in (
            ("dropped", table["by_criterion"] & ~fit.support),
            ("added", ~table["by_criterion"] & fit.support),
        )
        if which.any()
    ]
    advice = " To predict, keep the criterion's choice with --alpha none (alpha=None)." * bool(changes)
    tests = f"then {' and '.join(changes)}" if changes else "kept the criterion's choice"
    return [f"Tests {tests}.{advice}"]
