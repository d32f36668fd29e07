"""The records of regressions."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from msgspec import Struct, field

from penselect._utils.names import FamilyName
from penselect.data.derived import AnyTerm, Product, Transform
from penselect.data.terms import Term
from penselect.dependence.row_order import OrderName
from penselect.regression.estimator_selection import EstimatorChoice
from penselect.regression.fit import LassoFit, LinearFit, SubsetFit
from penselect.report.schema.base import Count, Finite, WithTables, check_saved_value, serialize_tables
from penselect.report.values import Rows, Value, from_json, serialize_labels, to_json

# The tables that format 1 lacks, each with the columns that must be filled.
_LATER_TABLES = {
    "candidates": ("selected", "by_criterion", "undecided", "alternatives"),
    "estimates": (),
    "diagnostics": ("check",),
    "residuals": (),
    "influential_rows": ("selected",),
}


class TermRecord(Struct, kw_only=True):
    """A ``Term``; a ``Transform``, which has ``inputs``, ``pieces`` and a ``state``; or a ``Product`` of ``parts``."""

    name: Value
    levels: list[Value] | None
    shares: list[Finite]
    reference: bool
    mean: Finite | None = None
    dates: str | None = None
    inputs: list[Value] = []
    pieces: "list[TermRecord]" = []
    state: Value = None
    parts: "list[TermRecord]" = []

    @classmethod
    def from_term(cls, term: AnyTerm) -> Self:
        if isinstance(term, Term):
            levels = None if term.levels is None else serialize_labels(term.levels)
            return cls(
                name=to_json(term.name),
                levels=levels,
                shares=list(term.shares),
                reference=term.reference,
                mean=term.mean,
                dates=term.dates,
            )
        plain: dict[str, Any] = {"name": term.name, "levels": None, "shares": [], "reference": False}
        if isinstance(term, Product):
            return cls(parts=[TermRecord.from_term(part) for part in term.parts], **plain)
        pieces = [TermRecord.from_term(piece) for piece in term.pieces]
        return cls(
            inputs=serialize_labels(term.inputs), pieces=pieces, state=_serialize_state(term.state), **plain
        )

    def result(self) -> AnyTerm:
        if self.parts:
            check_saved_value(
                not any(part.parts for part in self.parts), f"a part of {self.name!r} is a product"
            )
            return Product(tuple(part._factor() for part in self.parts))
        return self._factor()

    def _factor(self) -> Term | Transform:
        if not self.pieces:
            return self._term()
        pieces = tuple(piece._term() for piece in self.pieces)
        return Transform(
            str(self.name), from_json(self.inputs), pieces, _deserialize_state(self.state), is_trusted=False
        )

    def _term(self) -> Term:
        check_saved_value(
            len(self.shares) == len(self.levels or ()), f"{self.name!r} needs one share for each level"
        )
        levels = from_json(self.levels)
        return Term(from_json(self.name), levels, tuple(self.shares), self.reference, self.mean, self.dates)


def _serialize_state(state: Any) -> Value:
    """What a transform learned: numbers, in mappings, lists and arrays."""
    if isinstance(state, dict):
        return {"mapping": [[to_json(key), _serialize_state(value)] for key, value in state.items()]}
    if isinstance(state, np.ndarray):
        return {"array": state.tolist()}
    return [_serialize_state(own) for own in state] if isinstance(state, list | tuple) else to_json(state)


def _deserialize_state(saved: Value) -> Any:
    if isinstance(saved, dict) and "mapping" in saved:
        return {from_json(key): _deserialize_state(value) for key, value in saved["mapping"]}
    if isinstance(saved, dict) and "array" in saved:
        return np.array(saved["array"], dtype=np.float64)
    return [_deserialize_state(own) for own in saved] if isinstance(saved, list) else from_json(saved)


class _LinearRecord(WithTables, kw_only=True):
    """A ``LinearFit``. ``selected`` and ``coefficients`` repeat the chosen part of it, for other programs."""

    terms: list[TermRecord]
    support: list[bool]
    selected: list[Value]
    coefficients: dict[str, Finite]
    all_coefficients: list[Finite]
    intercept: Finite
    sigma: Finite
    n_rows: Count
    remarks: list[str]
    target: str = "y"
    forced: list[Value] = field(default_factory=list)

    @staticmethod
    def _fields(fit: LinearFit) -> dict[str, Any]:
        chosen = fit.coefficient_table
        return {
            "terms": [TermRecord.from_term(term) for term in fit.terms],
            "support": fit.support.tolist(),
            "selected": serialize_labels(fit.selected),
            "coefficients": dict(
                zip(map(str, chosen["column"]), chosen["coefficient"].tolist(), strict=True)
            ),
            "all_coefficients": fit.coefficients.tolist(),
            "intercept": fit.intercept,
            "sigma": fit.sigma,
            "n_rows": fit.n_rows,
            "remarks": list(fit.remarks),
            "target": fit.target,
            "forced": serialize_labels(fit.forced),
        }

    def _attributes(self) -> dict[str, Any]:
        terms = tuple(term.result() for term in self.terms)
        check_saved_value(len(self.support) == len(terms), "support needs one value for each term")
        check_saved_value(
            len(self.all_coefficients) == sum(len(term.columns) for term in terms),
            "all_coefficients needs one value for each encoded column",
        )
        check_saved_value(
            set(self.coefficients.values()) <= set(self.all_coefficients),
            "the two lists of coefficients differ",
        )
        return {
            "terms": terms,
            "support": np.array(self.support, dtype=bool),
            "coefficients": np.array(self.all_coefficients, dtype=np.float64),
            "intercept": self.intercept,
            "sigma": self.sigma,
            "n_rows": self.n_rows,
            "remarks": tuple(self.remarks),
            "target": self.target,
            "forced": from_json(self.forced),
        }


class SubsetRecord(_LinearRecord, kw_only=True):
    """A ``SubsetFit``."""

    criterion: Finite
    max_size: Count
    proven_size: Count
    exact: bool
    by_size: Rows
    runners_up: Rows
    # Format 1 has none of the rest.
    lower_bound: Finite | None = None
    penalty: str | None = None
    family: FamilyName = "gaussian"
    classes: list[Value] | None = None
    alpha: Finite | None = None
    offset: Value = None
    exposure: Value = None
    row_order: OrderName = "independent"
    if_independent: list[Value] = field(default_factory=list)
    row_word: str = "row"
    r_squared: Finite | None = None
    candidates: Rows = field(default_factory=list)
    estimates: Rows = field(default_factory=list)
    diagnostics: Rows = field(default_factory=list)
    residuals: Rows = field(default_factory=list)
    influential_rows: Rows = field(default_factory=list)

    @classmethod
    def from_fit(cls, fit: SubsetFit) -> Self:
        return cls(
            criterion=fit.criterion,
            max_size=fit.max_size,
            proven_size=fit.proven_size,
            exact=bool(fit.exact),
            lower_bound=fit.lower_bound,
            penalty=fit.penalty,
            family=fit.family,
            classes=None if fit.classes is None else serialize_labels(fit.classes),
            alpha=fit.alpha,
            offset=to_json(fit.offset),
            exposure=to_json(fit.exposure),
            row_order=fit.row_order,
            if_independent=serialize_labels(fit.if_independent),
            row_word=fit.row_word,
            r_squared=fit.r_squared,
            **cls._fields(fit),
            **serialize_tables(
                **{name: getattr(fit, name) for name in ("by_size", "runners_up", *_LATER_TABLES)}
            ),
        )

    def result(self) -> SubsetFit:
        lack_of_fit = "rss" if self.family == "gaussian" else "deviance"
        has_later = self.r_squared is not None
        check_saved_value(has_later or self.alpha is None, "r_squared is missing")
        check_saved_value(
            len(self.classes or ()) == 2 * (self.family == "binomial"), "a binomial target has two classes"
        )
        fit = SubsetFit(
            criterion=self.criterion,
            max_size=self.max_size,
            proven_size=self.proven_size,
            lower_bound=self.lower_bound,
            penalty=self.penalty,
            by_size=self.table("by_size", "size", lack_of_fit, "exact"),
            runners_up=self.table("runners_up", "size", lack_of_fit),
            family=self.family,
            classes=from_json(self.classes),
            alpha=self.alpha,
            offset=from_json(self.offset),
            exposure=from_json(self.exposure),
            row_order=self.row_order,
            if_independent=from_json(self.if_independent),
            row_word=self.row_word,
            r_squared=self.r_squared,
            **{name: self.table(name, *filled) for name, filled in _LATER_TABLES.items() if has_later},
            **self._attributes(),
        )
        if has_later:
            check_saved_value({"low", "high", "effect"} <= set(fit.estimates), "estimates lacks a column")
            check_saved_value(len(fit.candidates) == len(fit.terms), "candidates needs one row for each term")
            unforced = [term.name not in fit.forced for term in fit.terms]
            check_saved_value(
                fit.candidates["probability"][unforced].notna().all(),
                "candidates lacks a value of probability",
            )
            check_saved_value(
                len(fit.estimates) == len(fit.coefficient_table),
                "estimates needs one row for each coefficient",
            )
        return fit


class LassoRecord(_LinearRecord, kw_only=True):
    """A ``LassoFit``."""

    alpha: Finite
    path: Rows
    effects: list[Finite] | None = None

    @classmethod
    def from_fit(cls, fit: LassoFit) -> Self:
        effects = None if fit.effects is None else fit.effects.tolist()
        return cls(alpha=fit.alpha, effects=effects, **cls._fields(fit), **serialize_tables(path=fit.path))

    def result(self) -> LassoFit:
        fit = LassoFit(alpha=self.alpha, path=self.table("path", "alpha", "size"), **self._attributes())
        if self.effects is None:
            return fit
        check_saved_value(
            len(self.effects) == len(fit.coefficient_table), "effects needs one value for each coefficient"
        )
        return replace(fit, effects=np.array(self.effects, dtype=np.float64))


class EstimatorChoiceRecord(Struct, kw_only=True):
    """An ``EstimatorChoice``. An infinite criterion is null."""

    selected: Value
    criteria: list[Finite | None]

    @classmethod
    def from_choice(cls, choice: EstimatorChoice) -> Self:
        return cls(selected=to_json(choice.selected), criteria=choice.criteria.tolist())

    def result(self) -> EstimatorChoice:
        criteria = [np.inf if value is None else value for value in self.criteria]
        return EstimatorChoice(from_json(self.selected), np.array(criteria))
