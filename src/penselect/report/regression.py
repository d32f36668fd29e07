"""A regression as a document."""

import pandas as pd

from penselect._utils.validation import format_list
from penselect.regression.estimator_selection import EstimatorChoice
from penselect.regression.fit import LassoFit, SubsetFit
from penselect.regression.summary_text import list_hidden_columns
from penselect.report.document import Document
from penselect.report.figures import Figure, Panel
from penselect.report.regression_methods import describe_lasso_methods, describe_subset_methods
from penselect.report.schema.regressions import EstimatorChoiceRecord, LassoRecord, SubsetRecord
from penselect.report.table import EVIDENCE, Table, format_cell

_NEXT_SHOWN = 3  # of the columns that were not selected
_TALLEST = 7.5  # inches, of the figure of effects
_EFFECTS = {
    "gaussian": "the coefficient with both the column and the target in standard deviations",
    "binomial": "in log odds, for one standard deviation of the column, and an odds ratio for one of its units",
    "poisson": "in the log of the rate, for one standard deviation of the column, and a rate ratio for one of its units",
}


def build_regression_document(fit: SubsetFit | LassoFit) -> Document:
    """Describe a chosen subset or a tuned lasso."""
    is_subset = isinstance(fit, SubsetFit)
    account = fit.account()
    return Document(
        "subset" if is_subset else "lasso",
        account.finding,
        _build_subset_tables(fit) if isinstance(fit, SubsetFit) else _build_lasso_tables(fit),
        SubsetRecord.from_fit(fit) if isinstance(fit, SubsetFit) else LassoRecord.from_fit(fit),
        list(fit.remarks),
        _build_figures(fit),
        title=f"Which columns predict {fit.target}",
        doubts=account.doubts,
        search=account.search,
        names=[term.name for term in fit.terms],
        methods=describe_subset_methods(fit) if isinstance(fit, SubsetFit) else describe_lasso_methods(fit),
    )


def _build_figures(fit: SubsetFit | LassoFit) -> list[Figure]:
    n_lines = len(fit.coefficient_table)
    intervals = ", with 95% intervals that allow for the selection" * ("effect_low" in fit.coefficient_table)
    levels = " A level's is scaled by the spread of its 0s and 1s; the table has its whole contrast." * any(
        term.baseline is not None for term, is_in in zip(fit.terms, fit.support, strict=True) if is_in
    )
    forced = f" Forced into the model: {format_list(fit.forced)}." * bool(fit.forced)
    effects = Figure(
        "effects",
        f"The selected columns' standardized effects, largest first{intervals}.{levels}{forced}",
        [lambda plot, ax: plot.plot_coefficients(fit, ax)],
        (6.0, min(1.3 + 0.22 * n_lines, _TALLEST)),
    )
    caption = "The criterion, which is lowest for the model that should predict best."
    panels: list[Panel] = [lambda plot, ax: plot.plot_criterion(fit, ax)]
    if isinstance(fit, SubsetFit):
        caption += " The tests then decide which columns stay." * (fit.alpha is not None)
        if len(fit.residuals) and fit.selected:
            caption += " On the right, the residuals against the fit. Their running mean should stay near 0."
            panels.append(lambda plot, ax: plot.plot_residuals(fit, ax))
    return [effects] * bool(n_lines) + [Figure("selection", caption, panels, (4.0, 3.2))]


def _build_lasso_tables(fit: LassoFit) -> list[Table]:
    caption = f"Coefficients, in the columns' own units. An effect is {_EFFECTS['gaussian']}."
    return [
        Table("coefficients", caption, fit.coefficient_table, formats=EVIDENCE),
        Table("path", "The knots of the lasso's path.", fit.path, shown=0),
    ]


def _build_subset_tables(fit: SubsetFit) -> list[Table]:
    caption = "Coefficients, in the columns' own units."
    if len(fit.candidates):
        caption += f" The 95% intervals allow for the selection. An effect is {_EFFECTS[fit.family]}."
    hidden = tuple(list_hidden_columns(fit))
    tables = [Table("coefficients", caption, fit.coefficient_table, hidden=hidden, formats=EVIDENCE)]
    if len(fit.candidates):
        tables += [
            Table(
                "candidates",
                "The likeliest columns, with the probability that each belongs. A column shares that with its alternatives, "
                "which may have its effect, so it can be selected for them all with a low one.",
                fit.candidates[[bool(term.columns) for term in fit.terms]].sort_values(
                    ["selected", "probability"], ascending=False, kind="stable"
                ),
                shown=min(len(fit.selected) + _NEXT_SHOWN, Table.shown),
                for_files=("z", "by_criterion", "undecided", "effect_size", *["forced"] * (not fit.forced)),
                formats=EVIDENCE,
            ),
            Table(
                "diagnostics",
                "Checks of the residuals. A small p-value shows a departure. The tests allow for all but curvature.",
                fit.diagnostics,
                shown=0,
                formats=EVIDENCE,
            ),
        ]
    # A factor goes by its own name, and not by those of its levels.
    owners = {column: term.name for term in fit.terms for column in term.columns}
    by_term = {
        "subset": lambda subset: format_cell(list(dict.fromkeys(owners.get(name, name) for name in subset)))
    }
    return [
        *tables,
        Table(
            "runners_up",
            f"The next best models that the search met. The least criterion is {format_cell(fit.criterion)}.",
            fit.runners_up,
            shown=0 if fit.alpha else 5,
            title="Next best models",
            formats=by_term,
        ),
        Table(
            "by_size",
            "The best model found at each size, and whether that is proven. "
            "A proof can rule a size out without finding its best.",
            fit.by_size,
            shown=0,
            title="Best model of each size",
            formats=by_term,
        ),
    ]


def build_choice_document(choice: EstimatorChoice) -> Document:
    """Describe a choice among estimators."""
    finding = [f"Selected the estimator {choice.selected}, among {len(choice.criteria):,}."]
    criteria = pd.DataFrame({"position": range(len(choice.criteria)), "criterion": choice.criteria})
    table = Table("criteria", "Each estimator's criterion, in the order given. Lower is better.", criteria)
    return Document("estimator choice", finding, [table], EstimatorChoiceRecord.from_choice(choice))
