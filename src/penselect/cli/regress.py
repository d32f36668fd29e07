"""``penselect regress``."""

from collections.abc import Hashable, Sequence
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from penselect._utils.names import FamilyName
from penselect._utils.options import inject_option_docs
from penselect.cli.options import (
    Output,
    Reading,
    TablePath,
    Workers,
    parse_number_or_keyword,
    resolve_name,
    resolve_names,
)
from penselect.errors import InputError
from penselect.regression.options import SubsetOptions
from penselect.search.least_squares.names import CollectionName

_FLAGS = {"n_resamples": "bootstrap", "random_state": "seed", "groups": "group"}


@inject_option_docs(SubsetOptions)
def regress(
    table: TablePath,
    /,
    *,
    target: str | None = None,
    formula: str | None = SubsetOptions.formula,
    family: FamilyName | None = SubsetOptions.family,
    alpha: str = str(SubsetOptions.alpha),
    method: Literal["subset", "lasso", "refitted-lasso"] = "subset",
    penalty: str = SubsetOptions.penalty,
    collection: CollectionName = "complete",
    variance: float | None = SubsetOptions.variance,
    max_size: int | None = SubsetOptions.max_size,
    include: tuple[str, ...] = (),
    group: tuple[str, ...] = (),
    factor: tuple[str, ...] = (),
    reference: tuple[str, ...] = (),
    interactions: bool = SubsetOptions.interactions,
    offset: str | None = None,
    exposure: str | None = None,
    cluster: str | None = None,
    time_series: Annotated[bool | None, Parameter(negative="--no-time-series")] = SubsetOptions.time_series,
    sample_weight: str | None = None,
    bootstrap: int = SubsetOptions.n_resamples,
    seed: int = 0,
    no_intercept: bool = False,
    effort: float = SubsetOptions.effort,
    reading: Reading = Reading(),
    output: Output = Output(),
    workers: Workers = Workers(),
) -> None:
    """Find which columns of a table predict a target.

    Parameters
    ----------
    table
        CSV, TSV, xlsx, Parquet, .npy, SPSS, Stata or SAS; - is standard input.
    target
        The column to predict: numbers, or two values such as yes and no. A formula may name it instead.
    family
        Least squares, a logistic regression, or one of counts. By default a target with two values is binomial, and one
        with --exposure is poisson.
    alpha
        The largest share of false columns to expect, or none for the criterion's own choice, which predicts better.
    method
        The best subset, or the lasso tuned by the same criterion.
    penalty
        unknown-variance, phi-inverse, fpe, aic, bic, amdl, slope, cp or birge-massart.
    collection
        Any subset; the first k columns; or any subset, with the first k favored.
    variance
        Of the noise, for cp and birge-massart.
    include
        Columns that are always in the model.
    group
        Columns that enter together, separated by commas. Repeat it for each group.
    factor
        Columns of numbers that stand for categories.
    reference
        NAME=LEVEL, for the level against which a factor's others are measured. Repeat it for each factor,
        or for a yes/no target.
    offset
        A column that is added to the linear predictor as it is.
    exposure
        The column with each count's time at risk, or its population.
    bootstrap
        The number of random halves of the rows on which to choose again, for each column's frequency.
    seed
        Of those halves.
    sample_weight
        A column of weights, each the precision of its row.
    no_intercept
        Fit through the origin.
    (options)
    """
    from penselect.regression.lasso import tune_lasso
    from penselect.regression.select_subset import select_subset
    from penselect.report.regression import build_regression_document

    output.check()
    own: dict[str, Any] = {
        "formula": formula,
        "family": family,
        "alpha": parse_number_or_keyword(alpha),
        "penalty": penalty.lower(),
        "collection": collection,
        "variance": variance,
        "interactions": interactions,
        "time_series": time_series,
        "n_resamples": bootstrap,
        "random_state": seed,
        "effort": effort,
    }
    sides = {"offset": offset, "exposure": exposure, "cluster": cluster}
    if method != "subset":
        _reject_subset_options(
            own | sides | {"groups": group or None, "reference": reference or None}, workers
        )
    if target is None and formula is None:
        raise InputError("Name the column to predict with --target, or in --formula before a ~.")
    roles = {"target": target, "sample_weight": sample_weight, **sides}
    roles = {role: typed for role, typed in roles.items() if typed is not None}
    frame = reading.read(table, keep=[*map(str, roles.values()), *(() if formula else include)])
    names = {
        role: resolve_name(frame.columns, str(typed), _format_flag(role)) for role, typed in roles.items()
    }
    if len(set(names.values())) < len(names) or frame.shape[1] == len(names):
        raise InputError("Name one target, another column for each other role, and leave some predictors.")
    y, weights = (frame[names[role]] if role in names else None for role in ("target", "sample_weight"))
    if weights is not None and weights.isna().all():
        raise InputError(f"The weights {weights.name!r} have no values.")
    X = frame.drop(columns=[names[role] for role in ("target", "sample_weight") if role in names])
    X = X.astype(dict.fromkeys(resolve_names(X.columns, factor, "--factor"), "category"))
    shared: dict[str, Any] = {
        "max_size": max_size,
        "fit_intercept": not no_intercept,
        "include": _resolve_terms(X.columns, include, "--include", has_others=bool(formula or interactions)),
    }
    if method == "subset":
        own |= {role: names.get(role) for role in sides}
        own["groups"] = [
            _resolve_terms(X.columns, [members], "--group", has_others=bool(formula)) for members in group
        ]
        own["reference"] = dict(_parse_reference(frame.columns, typed) for typed in reference) or None
        with workers.running() as n_jobs:
            document = build_regression_document(
                select_subset(X, y, sample_weight=weights, n_jobs=n_jobs, **shared, **own)
            )
    else:
        assert y is not None
        own = {"refit": method == "refitted-lasso"}
        document = build_regression_document(tune_lasso(X, y, sample_weight=weights, **shared, **own))
    document.settings = (
        {"table": table, "target": names.get("target"), "method": method, "sample_weight": sample_weight}
        | shared
        | own
    )
    output.deliver(document, [table])


def _format_flag(option: str) -> str:
    return "--" + _FLAGS.get(option, option).replace("_", "-")


def _reject_subset_options(options: dict[str, Any], workers: Workers) -> None:
    given = [_format_flag(name) for name, value in options.items() if value != getattr(SubsetOptions, name)]
    if given := given + ["--scheduler"] * bool(workers.scheduler):
        raise InputError(f"{', '.join(given)} can only go with --method subset.")


def _resolve_terms(
    columns: Sequence[Hashable], typed: Sequence[str], option: str, *, has_others: bool
) -> list[Hashable]:
    """The names that a user typed. Where a fit has other terms than the columns, it checks those names itself."""
    is_other = [has_others and any(mark in text for mark in ":(") and text not in columns for text in typed]
    return [
        name
        for text, other in zip(typed, is_other, strict=True)
        for name in ([text] if other else resolve_names(columns, [text], option))
    ]


def _parse_reference(columns: Sequence[Hashable], typed: str) -> tuple[Hashable, str]:
    name, equals, level = typed.partition("=")
    if not equals:
        raise InputError(f"--reference takes NAME=LEVEL, not {typed}.")
    is_term = name.startswith("C(") and name not in columns
    return name if is_term else resolve_name(columns, name, "--reference"), level
