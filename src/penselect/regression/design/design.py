"""From a user's table to a numeric design, with factors as indicator columns."""

import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penselect._utils.names import FamilyName, Names
from penselect._utils.types import BoolArray, Float64Array, Int64Array, TableLike
from penselect._utils.validation import check_flags, format_count
from penselect.data.derived import AnyTerm, Product
from penselect.data.formula import Formula, evaluate_expression, parse_formula
from penselect.dependence.clusters import check_cluster_identifiers, encode_clusters
from penselect.errors import InputError
from penselect.io.tables.frames import as_frame, get_remarks, resolve_column_indices
from penselect.regression.design.imputation import Imputation
from penselect.regression.design.layout import Sources, add_products, list_all_pairs
from penselect.regression.design.predictors import EncodingOptions, compute_term_indices, read_predictors
from penselect.regression.design.row_options import (
    check_log_offset,
    is_name,
    read_offset,
    read_weights,
    resolve_row_option,
)
from penselect.regression.design.target import as_column, check_varies, read_target, set_reference_level
from penselect.regression.options import SubsetOptions


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """The rows that count, as numbers.

    Attributes
    ----------
    x, y : (rows, columns), (rows,)
        x has the encoded columns that are no products. A normal target is less its offset, which no fit then uses.
    product_centers : (columns of x,)
        Subtracted from the parts of a product. Given those parts it spans the same models, and is nearly uncorrelated
        with them.
    weights, offset, clusters : (rows,) or None
        The weights average 1.
    gaps : Gaps or None
        Of the columns that are no products.
    labels : Index
        What the user calls each row.
    target : str
        Its name.
    names, owners : (columns,)
        Each column's name, and the term that it comes from.
    needs : dict
        From a product to the terms without which it cannot enter, its own parts first.
    """

    x: Float64Array
    y: Float64Array
    product_centers: Float64Array
    weights: Float64Array | None
    offset: Float64Array | None
    clusters: Int64Array | None
    gaps: Imputation | None
    labels: pd.Index
    target: str
    family: FamilyName
    classes: tuple[Hashable, ...] | None
    has_intercept: bool
    terms: tuple[AnyTerm, ...]
    names: list[Hashable]
    owners: Int64Array
    needs: Mapping[int, tuple[int, ...]]
    remarks: tuple[str, ...]

    def terms_named(self, requested: Names | None, role: str) -> Int64Array:
        """``role`` is the option that named them."""
        return resolve_column_indices(
            [term.name for term in self.terms], () if requested is None else requested, role
        )

    def encoded(self, requested: Names | None, role: str) -> list[int]:
        """The encoded columns that come from some terms."""
        return np.flatnonzero(np.isin(self.owners, self.terms_named(requested, role))).tolist()

    def support(self, columns: Int64Array | list[int]) -> BoolArray:
        """The mask of the terms that some encoded columns come from."""
        return np.bincount(self.owners[np.array(columns, dtype=np.int64)], minlength=len(self.terms)) > 0

    def get_term_names(self, columns: list[int]) -> tuple[Hashable, ...]:
        """Return the names of the terms that some encoded columns come from."""
        return tuple(self.terms[index].name for index in np.flatnonzero(self.support(columns)))

    def gather_columns(self, columns: Int64Array, out: Float64Array | None = None) -> Float64Array:
        """Return some encoded columns as (columns, rows). Products are computed here, and are never stored."""
        out = np.empty((len(columns), len(self.y))) if out is None else out
        if not self.needs:
            out[:] = self.x.T if np.array_equal(columns, np.arange(self.x.shape[1])) else self.x.T[columns]
            return out
        main_effects = np.ascontiguousarray(self.x.T)
        centered = main_effects - self.product_centers[:, None]
        for values, column in zip(out, columns.tolist(), strict=True):
            if column < len(main_effects):
                values[:] = main_effects[column]
            else:
                np.prod(centered[self._product_factors[column - len(main_effects)]], axis=0, out=values)
        return out

    def involves_first_level(self, columns: Int64Array) -> BoolArray:
        """Which of ``columns`` are the first of a term with several, or are a product of such a column."""
        main_count = self.x.shape[1]
        is_same_term = self.owners[1:main_count] == self.owners[: main_count - 1]
        is_first = np.append(is_same_term, False) & ~np.append(False, is_same_term)
        factors = (
            [column] if column < main_count else self._product_factors[column - main_count]
            for column in columns.tolist()
        )
        return np.array([is_first[indices].any() for indices in factors], dtype=bool)

    @cached_property
    def _product_factors(self) -> list[list[int]]:
        """For each encoded column of a product, the columns of x that it multiplies."""
        offsets = np.searchsorted(self.owners, np.arange(len(self.terms) + 1)).tolist()
        return [
            list(factors)
            for term, parents in zip(self.terms[-len(self.needs) :], self.needs.values(), strict=True)
            if isinstance(term, Product)
            for factors in product(*(range(*offsets[part : part + 2]) for part in parents[: len(term.parts)]))
        ]

    def uncenter_products(self) -> "DesignMatrix":
        """Return the design with its products as a user would compute them."""
        return replace(self, product_centers=np.zeros(self.x.shape[1]))

    def effect_scales(self, columns: Int64Array) -> Float64Array:
        """What turns some columns' coefficients into standardized effects."""
        spread = self.y.std() if self.family == "gaussian" else 1.0
        return self.gather_columns(columns).std(axis=1) / (spread or 1.0)

    def given_target(self, row: int) -> Hashable:
        """As the user's table has it."""
        if self.classes is not None:
            return self.classes[int(self.y[row])]
        return float(
            self.y[row] + (self.offset[row] if self.offset is not None and self.family == "gaussian" else 0.0)
        )

    def take(self, rows: Int64Array) -> "DesignMatrix":
        """Some of the rows."""
        return replace(
            self,
            x=self.x[rows],
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows] / self.weights[rows].mean(),
            offset=None if self.offset is None else self.offset[rows],
            clusters=None if self.clusters is None else self.clusters[rows],
            gaps=self.gaps and self.gaps._replace(is_filled=self.gaps.is_filled[rows]),
            labels=self.labels[rows],
        )


def build_design(
    X: TableLike,
    y: ArrayLike | None,
    sample_weight: ArrayLike | None,
    options: SubsetOptions,
    *,
    as_given: bool = False,
) -> DesignMatrix:
    """Encode a table. Rows with no target or no weight are dropped, and names of rows are left out.

    If ``as_given``, there is nowhere to report a remark, so gaps in the predictors are refused and all numbers count.
    """
    table = as_frame(X)
    unused = [own for own in (options.offset, options.exposure, options.cluster) if is_name(own)]
    formula = None
    if options.formula is not None:
        formula = parse_formula(options.formula, [name for name in table.columns if name not in unused])
    family = options.family or options.implied_family
    target_column = _get_target_column(table, y, formula)
    target = read_target(target_column, family)
    is_predictor = y is not None and target_column.name in table.columns
    if (
        isinstance(options.reference, Mapping)
        and target_column.name in options.reference
        and not is_predictor
    ):
        levels = dict(options.reference)
        target = set_reference_level(target, levels.pop(target_column.name))
        options = replace(options, reference=levels)
    remarks = [*get_remarks(table), *target.remarks]

    is_kept = ~np.isnan(target.values)
    if not is_kept.all():
        remarks.append(f"{format_count(int((~is_kept).sum()), 'row')} with no target left out.")
    weights = None if sample_weight is None else read_weights(sample_weight, is_kept)
    if weights is not None:
        is_kept &= weights > 0
    offset = None
    if options.offset is not None or options.exposure is not None:
        offset = read_offset(table, options.offset, options.exposure)
        if n_lost := int((is_kept & ~np.isfinite(offset)).sum()):
            remarks.append(f"{format_count(n_lost, 'row')} with no offset, or no exposure above 0, left out.")
        is_kept &= np.isfinite(offset)
    if not is_kept.any():
        raise InputError("No row has both a target and an offset or exposure.")

    sources = Sources.from_table(table, formula)
    frame = sources.frame if is_kept.all() else sources.frame[is_kept]
    handling = _build_encoding_options(frame, options, formula, unused, as_given)
    if options.cluster is None and not as_given and not options.time_series:
        remarks += check_cluster_identifiers(
            frame, _find_declared_factors(frame, handling), "--factor or --include"
        )
    predictors = read_predictors(frame, handling)
    rows = np.flatnonzero(is_kept)[predictors.is_kept]
    mains = sources.mains(predictors.terms)
    products = [] if formula is None else formula.products
    if options.interactions:
        barred = {index for index, term in enumerate(mains) if term.name in handling.barred}
        products = sorted({*products, *list_all_pairs(mains, barred)}, key=lambda own: (len(own), own))
    layout = add_products(mains, products, len(rows))

    values = target.values[rows]
    check_varies(target, values)
    if offset is not None:
        offset = offset[rows]
        if target.family == "gaussian":
            values = values - offset
        else:
            check_log_offset(offset)
    clusters = None
    if options.cluster is not None:
        clusters = encode_clusters(resolve_row_option(table, options.cluster, "cluster"), rows)
    columns = [term.columns for term in layout.terms]
    return DesignMatrix(
        x=predictors.x,
        y=values,
        product_centers=predictors.x.mean(axis=0)
        if layout.needs and handling.has_intercept
        else np.zeros(predictors.x.shape[1]),
        weights=None if weights is None else weights[rows] / weights[rows].mean(),
        offset=offset,
        clusters=clusters,
        gaps=predictors.gaps,
        labels=table.index[rows],
        target=str(target_column.name),
        family=target.family,
        classes=target.classes,
        has_intercept=handling.has_intercept,
        terms=tuple(layout.terms),
        names=[name for own in columns for name in own],
        owners=compute_term_indices(list(map(len, columns))),
        needs=layout.needs,
        remarks=(*remarks, *predictors.remarks),
    )


def build_plain_design(X: TableLike, y: ArrayLike, *, intercept: bool) -> DesignMatrix:
    """That of least squares on the table as it is given."""
    check_flags(fit_intercept=intercept)
    return build_design(X, y, None, SubsetOptions(family="gaussian", fit_intercept=intercept), as_given=True)


def _get_target_column(table: pd.DataFrame, y: ArrayLike | None, formula: Formula | None) -> pd.Series:
    if formula is None or formula.target is None:
        if y is None:
            raise InputError("There is no target. Give y, or name it in a formula before a ~.")
        return as_column(y, "y", len(table))
    if y is not None:
        raise InputError(f"The formula names the target {formula.target}, and y is given too. Leave one out.")
    if formula.target in formula.mains:
        raise InputError(f"The formula has {formula.target} as both the target and a predictor.")
    return as_column(evaluate_expression(formula.target, table, {}).values, "The target", len(table)).rename(
        formula.target
    )


def _build_encoding_options(
    frame: pd.DataFrame,
    options: SubsetOptions,
    formula: Formula | None,
    unused: list[Hashable],
    as_given: bool,
) -> EncodingOptions:
    if options.reference is not None and not isinstance(options.reference, Mapping):
        raise InputError(
            f'reference must map factors to levels, as in {{"soil": "clay"}}, not be {options.reference!r}.'
        )
    has_intercept = bool(options.fit_intercept) and (formula is None or formula.has_intercept)
    return EncodingOptions(
        has_intercept=has_intercept,
        spared=_resolve_option_columns(frame, options.include, "include")
        | (set() if formula is None else _find_formula_columns(options.formula, frame)),
        barred=_resolve_option_columns(frame, options.exclude, "exclude"),
        unused=unused if formula is None else (),
        reference=tuple((options.reference or {}).items()),
        as_given=as_given,
    )


def _find_formula_columns(formula: str | None, frame: pd.DataFrame) -> set[Hashable]:
    """The columns that a formula spells out, and does not just take in with a dot."""
    return {
        name for name in frame.columns if re.search(rf"(?<!\w){re.escape(str(name))}(?!\w)", formula or "")
    }


def _resolve_option_columns(frame: pd.DataFrame, requested: Names | None, role: str) -> set[Hashable]:
    """Those that an option names. It may name products and splines too, which are checked later."""
    if requested is None:
        return set()
    if pd.api.types.is_list_like(requested):
        names = list(cast("Iterable[object]", requested))
        if not any(isinstance(name, bool | np.bool_) for name in names):
            return {name for name in names if isinstance(name, Hashable)}
    return (
        {requested}
        if isinstance(requested, str)
        else set(frame.columns[resolve_column_indices(list(frame.columns), requested, role)])
    )


def _find_declared_factors(frame: pd.DataFrame, handling: EncodingOptions) -> set[Hashable]:
    """The columns that are no clusters in disguise, since an option or their type says what they are."""
    declared = [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]
    return {*handling.spared, *handling.barred, *handling.unused, *declared}
