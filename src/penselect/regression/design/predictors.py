"""The columns of a table as terms and numbers, without the identifiers and the columns that are mostly gaps."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from penselect._utils.types import BoolArray, Float64Array, Int64Array
from penselect._utils.validation import format_count, format_list
from penselect.data.identifiers import is_identifier_name, is_row_identifier
from penselect.data.terms import NAMES_ROWS, Term, build_term, check_finite, encode_terms, is_finite
from penselect.errors import InputError
from penselect.io.tables.frames import find_indices_by_name, is_numeric, to_float_column
from penselect.regression.design.imputation import Imputation, impute_missing_values

_MAX_GAPS = 0.5  # of a column. With more, its filled values would be a blend of the other columns.
_LOST_FRACTION = (
    0.05  # Rows with a gap are simply left out up to this share, since that loses next to nothing.
)


@dataclass(frozen=True)
class EncodingOptions:
    """How a table's columns are taken.

    Attributes
    ----------
    has_intercept : bool
    spared, barred : collections of names
        Those that the user asked for, which are what they seem; those that cannot be chosen.
    unused : collection of names
        Those that describe the rows, and are no predictors.
    as_given : bool
        Whether every row and number must count as it is, so that a gap is refused.
    """

    has_intercept: bool
    spared: Collection[Hashable] = ()
    barred: Collection[Hashable] = ()
    unused: Collection[Hashable] = ()
    reference: tuple[tuple[Hashable, Hashable], ...] = ()
    as_given: bool = False


@dataclass(frozen=True, eq=False)
class Predictors:
    """A term for each column of a table, and their encoded columns in the rows that are kept."""

    terms: list[Term]
    x: Float64Array
    is_kept: BoolArray
    gaps: Imputation | None
    remarks: list[str]


def compute_term_indices(widths: list[int]) -> Int64Array:
    """The term of each encoded column."""
    return np.repeat(np.arange(len(widths)), widths)


def read_predictors(frame: pd.DataFrame, handling: EncodingOptions) -> Predictors:
    terms, remarks = _build_terms(frame, handling)
    x = encode_terms(frame, terms)
    owners = compute_term_indices([len(term.columns) for term in terms])
    check_finite(x, frame, [terms[owner].name for owner in owners], allow_gaps=not handling.as_given)
    is_kept = np.ones(len(frame), dtype=bool)
    if is_finite(x):
        return Predictors(_add_means(terms, x, owners), x, is_kept, None, remarks)

    is_gap = np.isnan(x)
    counts = pd.Series(is_gap.sum(axis=0), [terms[owner].name for owner in owners], dtype=np.int64)
    counts = counts[~counts.index.duplicated() & (counts > 0)].sort_values(ascending=False, kind="stable")
    is_hollow = (counts > _MAX_GAPS * len(frame)) & ~counts.index.isin(list(handling.spared))
    if len(hollow := counts[is_hollow | (counts == len(frame))]):
        rest = read_predictors(frame, replace(handling, unused=[*handling.unused, *hollow.index]))
        return replace(rest, remarks=[*_describe_mostly_missing_columns(hollow, len(frame)), *rest.remarks])

    is_open = np.array([terms[owner].name not in handling.barred for owner in owners])
    is_lost = np.asarray(is_gap[:, is_open].any(axis=1))
    counts = counts[~counts.index.isin(list(handling.barred))]
    if 0 < is_lost.sum() <= _LOST_FRACTION * len(frame):
        rest = read_predictors(frame[~is_lost], handling)
        remark = (
            f"{format_count(is_lost.sum(), 'row')} with a gap left out. "
            f"The gaps are in {_format_missing_counts(counts)}."
        )
        return replace(rest, is_kept=~is_lost, remarks=[remark, *rest.remarks])
    x, gaps = impute_missing_values(x, owners, is_open)
    if is_lost.any():
        remarks.append(
            f"{format_count(counts.sum(), 'gap')} in {format_count(is_lost.sum(), 'row')} filled from the other predictors, "
            "which assumes that the target has no part in what is missing. "
            f"The gaps are in {_format_missing_counts(counts)}."
        )
    return Predictors(_add_means(terms, x, owners), x, is_kept, gaps, remarks)


def _build_terms(frame: pd.DataFrame, handling: EncodingOptions) -> tuple[list[Term], list[str]]:
    terms = []
    remarks: list[str] = []
    identifiers = () if handling.as_given else _find_numeric_identifiers(frame, handling)
    for name, dtype in frame.dtypes.items():
        if name in handling.unused or name in identifiers:
            terms.append(Term(name, ()))
            remarks += [NAMES_ROWS.format(name)] * (name in identifiers)
        elif is_numeric(dtype):
            terms.append(Term(name))
        elif name in handling.barred:
            terms.append(_build_excluded_term(frame[name], handling))
        else:
            term, notes = build_term(frame[name], reference=handling.has_intercept)
            terms.append(term)
            remarks += notes
    for name, level in handling.reference:
        term_name = f"C({name})" if f"C({name})" in frame.columns else name
        (index,) = find_indices_by_name(list(frame.columns), [term_name], "reference")
        terms[index] = terms[index].with_baseline(level)
    return terms, remarks


def _build_excluded_term(values: pd.Series, handling: EncodingOptions) -> Term:
    """A column that cannot be chosen is no reason to refuse a table."""
    try:
        return build_term(values, reference=handling.has_intercept)[0]
    except InputError:
        return Term(values.name, ())


def _find_numeric_identifiers(frame: pd.DataFrame, handling: EncodingOptions) -> set[Hashable]:
    """The numeric ones. Under any other name, integers that never tie may be depths or days."""
    is_number = list(map(is_numeric, frame.dtypes))
    numeric = frame if all(is_number) else frame.loc[:, is_number]
    # The first row clears most columns of a wide table at once.
    has_fraction = np.modf(numeric.iloc[:1].to_numpy(dtype=np.float64, na_value=0.0)[0])[0] != 0
    return {
        name
        for name in numeric.columns[~has_fraction]
        if is_identifier_name(name)
        and name not in handling.spared
        and name not in handling.unused
        and is_row_identifier(name, to_float_column(frame[name]))
    }


def _add_means(terms: list[Term], x: Float64Array, owners: Int64Array) -> list[Term]:
    means = dict(zip(owners.tolist(), (np.full(len(x), 1 / len(x)) @ x).tolist(), strict=True))
    return [
        Term(term.name, mean=means[index], dates=term.dates) if term.levels is None else term
        for index, term in enumerate(terms)
    ]


def _describe_mostly_missing_columns(counts: pd.Series, n_rows: int) -> list[str]:
    empty = counts[counts == n_rows]
    sparse = counts[counts < n_rows]
    return [f"Empty, so left out: {format_list(empty.index)}."] * (len(empty) > 0) + [
        f"Missing in most rows, so left out: {_format_missing_counts(sparse)}. To try one, keep only the rows that have it."
    ] * (len(sparse) > 0)


def _format_missing_counts(counts: pd.Series) -> str:
    return format_list(f"{name} ({count:,})" for name, count in counts.items())
