"""A regression's paragraph for a paper's methods, filled in from how it was made."""

from penselect._utils.validation import format_count, format_list
from penselect.regression.fit import LassoFit, SubsetFit
from penselect.regression.summary_text import describe_outcome
from penselect.report.methods import DEPENDENCE, PROGRAM, Methods

_MODELS = {"gaussian": "linear", "binomial": "logistic", "poisson": "Poisson"}


def describe_subset_methods(fit: SubsetFit) -> Methods | None:
    if fit.penalty is None:
        return None
    criterion = "the criterion of Baraud, Giraud and Huet (2009)"
    if fit.penalty != "unknown-variance":
        criterion = f'the criterion "{fit.penalty}"' + " (Birgé and Massart, 2007)" * (
            fit.penalty in ("slope", "birge-massart")
        )
    elif fit.family != "gaussian":
        criterion = "the deviance, with the penalty of Baraud, Giraud and Huet (2009)"
    proof = (
        "exact"
        if fit.exact
        else f"heuristic, but proved that no model of up to {format_count(fit.proven_size, 'coefficient')} scores better"
    )
    n_terms = sum(bool(term.columns) for term in fit.terms) - len(fit.forced)
    sentences = [
        f"Predictors of {describe_outcome(fit)} were selected among {format_count(n_terms, 'candidate')} in a "
        f"{_MODELS[fit.family]} regression on {format_count(fit.n_rows, 'row')}, with {PROGRAM}.",
        _describe_forced_terms(fit),
        f"Subsets were compared by {criterion}. The search was {proof}.",
    ]
    if fit.alpha is not None:
        sentences += [
            "Starting from that choice, each predictor was tested given the others, and kept by an empirical Bayes rule "
            f"that holds the expected share of false selections to {100 * fit.alpha:g}%.",
            DEPENDENCE.get(fit.row_order, "").format(row="row", cluster="cluster"),
        ]
    if len(fit.estimates):
        sentences.append("The 95% intervals were adjusted for the selection (Benjamini and Yekutieli, 2005).")
    return Methods.from_sentences(sentences)


def describe_lasso_methods(fit: LassoFit) -> Methods:
    return Methods.from_sentences(
        [
            f"A lasso of {fit.target} was fitted on {format_count(fit.n_rows, 'row')} of standardized predictors, "
            f"with {PROGRAM}.",
            f"Its penalty, {fit.alpha:.3g}, was chosen by the criterion of Baraud, Giraud and Huet (2014).",
            _describe_forced_terms(fit),
        ]
    )


def _describe_forced_terms(fit: SubsetFit | LassoFit) -> str:
    return f"Every model was adjusted for {format_list(fit.forced, len(fit.forced))}." * bool(fit.forced)
