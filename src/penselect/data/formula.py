"""Formulas, as formulaic reads them. Its expressions are Python, so they come only from the user's own call."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from penselect._utils.validation import format_list
from penselect.errors import InputError

_HANDLES_GAPS = re.compile(r"\b(isna|notna|isnull|notnull|isnan|fillna|nan_to_num|lag|shift|diff)\(")


class Formula(NamedTuple):
    """The ``target``, if any; the expressions that enter alone; the sets of those that enter as products."""

    target: str | None
    has_intercept: bool
    mains: list[str]
    products: list[tuple[int, ...]]


class Evaluated(NamedTuple):
    """An expression's columns, and those of the table that it read."""

    values: pd.DataFrame
    inputs: tuple[Hashable, ...]


def parse_formula(text: str, names: Sequence[Hashable]) -> Formula:
    """A product brings all that it is made of. A dot stands for those of the ``names`` that are not the target."""
    import formulaic

    if not isinstance(text, str):
        raise InputError(f'formula must be text, as in "y ~ log(a) + b * c", not {text!r}.')
    context = {"__formulaic_variables_available__": [name for name in names if isinstance(name, str)]}
    try:
        parsed: Any = formulaic.Formula.from_spec(text, context=context)
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        raise InputError(
            f"Cannot read the formula {text!r}: {str(error).splitlines()[0]}{_suggest_backticks(text, names)}"
        ) from error
    left, right = (parsed.lhs, parsed.rhs) if hasattr(parsed, "lhs") else (None, parsed)
    if not isinstance(right, formulaic.SimpleFormula) or (left is not None and len(left) != 1):
        raise InputError(f"The formula {text!r} must have one target, and no | among its predictors.")
    terms = [[own.expr for own in term.factors if own.eval_method.value != "literal"] for term in right]
    mains = list(dict.fromkeys(expression for term in terms for expression in term))
    if not mains:
        raise InputError(f"The formula {text!r} has no predictor.")
    products = {
        subset
        for term in terms
        for size in range(2, len(term) + 1)
        for subset in combinations(sorted(map(mains.index, term)), size)
    }
    target = None if left is None else left[0].factors[0].expr
    return Formula(target, [] in terms, mains, sorted(products, key=lambda subset: (len(subset), subset)))


def evaluate_expression(expression: str, frame: pd.DataFrame, state: dict[str, Any]) -> Evaluated:
    """What a transform learns from the rows is added to ``state``, or taken from there."""
    from formulaic.transforms import TRANSFORMS
    from formulaic.utils.stateful_transforms import stateful_eval
    from formulaic.utils.variables import get_required_variables

    if expression in frame.columns:
        return Evaluated(frame[[expression]], (expression,))
    columns = {name: column for name, column in frame.items() if isinstance(name, str)}
    known = TRANSFORMS | {
        "sqrt": np.sqrt,
        "log1p": np.log1p,
        "C": _make_categorical,
        "Q": columns.__getitem__,
    }
    # Beyond the rows of the fit, a spline stays level. Left to itself, it would refuse to predict there.
    expression_to_run = re.sub(
        r"^bs\((?!.*extrapolation)(.*)\)$", r'bs(\1, extrapolation="clip")', expression
    )
    words = {str(own) for own in get_required_variables(expression, known | columns)}
    words |= {word.partition(".")[0] for word in words} | set(re.findall(r"Q\(['\"](.*?)['\"]\)", expression))
    inputs = tuple(name for name in columns if name in words)
    # A gap stays one. It would make a comparison false, and a whole column's mean missing.
    is_whole = np.ones(len(frame), dtype=bool)
    if not _HANDLES_GAPS.search(expression):
        is_whole = frame[list(inputs)].notna().all(axis=1).to_numpy()
    columns |= {name: columns[name][is_whole] for name in inputs}
    try:
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            value = stateful_eval(expression_to_run, known | columns, None, state, None)
        values = _as_columns(
            expression, getattr(value, "__wrapped__", value), value, pd.Index(np.flatnonzero(is_whole))
        )
    except NameError as error:
        raise InputError(
            f"formula: there is no column {error.name!r}.{_suggest_backticks(expression, columns)} "
            f"The columns are {format_list(columns, 30)}."
        ) from error
    except Exception as error:  # The expression is the user's, and can raise anything.
        raise InputError(
            f"formula: {expression} cannot be computed: {error}.{_suggest_backticks(expression, columns)}"
        ) from error
    return Evaluated(values.reindex(range(len(frame))).set_axis(frame.index), inputs)


def _suggest_backticks(text: str, names: Iterable[Hashable]) -> str:
    """Return a hint if ``text`` has, outside backticks, a column name that is no Python identifier."""
    unquoted = re.sub(r"`[^`]*`", " ", text)
    for name in names:
        if (
            isinstance(name, str)
            and not name.isidentifier()
            and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", unquoted)
        ):
            return f" Write the name {name} in backticks, as in log(`{name}`)."
    return ""


def _make_categorical(values: pd.Series, *contrasts: object, **options: object) -> pd.Categorical:
    if contrasts or options:
        raise ValueError("C() takes only a column here. Name a reference level with reference= (--reference)")
    return pd.Categorical(values)


def _as_columns(expression: str, value: Any, wrapped: Any, index: pd.Index) -> pd.DataFrame:
    """A spline comes as a mapping, whose first function may be there only to span the intercept."""
    if isinstance(value, dict):
        metadata = getattr(wrapped, "__formulaic_metadata__", None)
        spare = metadata.drop_field if metadata and metadata.spans_intercept else None
        value = np.column_stack([own for key, own in value.items() if key != spare])
    if np.ndim(value) == 2:
        names = [f"{expression}[{position + 1}]" for position in range(np.shape(value)[1])]
        return pd.DataFrame(np.asarray(value), index=index, columns=names)
    return pd.DataFrame({expression: getattr(value, "array", value)}, index=index)
