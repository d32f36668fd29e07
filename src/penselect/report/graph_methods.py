"""A graph's paragraph for a paper's methods, filled in from how it was made."""

from collections import Counter

from penselect._utils.validation import format_count, format_list
from penselect.comparison.compare import Comparison
from penselect.comparison.resampling import Bootstrap
from penselect.graph.method import Method
from penselect.graph.result import Graph
from penselect.report.methods import DEPENDENCE, PROGRAM, Methods

_TABLE_PENALTIES = {
    "slope": "a penalty calibrated by the slope heuristic (Birgé and Massart, 2007)",
    "jump": "a penalty calibrated by the dimension jump (Birgé and Massart, 2007)",
    "theory": "the penalty of that paper's theorem",
    "bic": "the BIC penalty",
}
_REGRESSIONS = {
    "additive": "logistic regression",
    "ordinal": "ordinal logistic regression",
    "gaussian": "linear regression on normal scores",
}
_VARIATIONS = {
    "within": "Deviations from each cluster's means were analyzed.",
    "between": "The clusters' means were analyzed.",
}


def describe_graph_methods(graph: Graph, site: str, row: str) -> Methods | None:
    """None for a graph that was saved without its options."""
    if graph.method is None:
        return None
    sentences = _describe_estimation([graph], graph.method, site, row)
    if isinstance(graph, Bootstrap):
        sentences.append(
            "Frequencies of selection and intervals came from refits on random halves of the data."
        )
    return Methods.from_sentences(sentences)


def describe_comparison_methods(comparison: Comparison, site: str, row: str) -> Methods | None:
    graphs = list(comparison.graphs.values())
    if (method := graphs[0].method) is None:
        return None
    test = (
        "each synapse's size, fitted against each condition's own baseline, with Bonferroni's adjustment"
        if "efficacy" in graphs[0].edges
        else "each pair's conditional odds ratio or partial correlation, with p-values from the simulated joint "
        "distribution of all pairs, adjusted by the largest statistic"
    )
    conditions = format_list(map(comparison.label, comparison.graphs))
    return Methods.from_sentences(
        [
            *_describe_estimation(graphs, method, site, row),
            f"One graph was estimated in each condition ({conditions}). They were compared on {test}.",
        ]
    )


def _describe_estimation(graphs: list[Graph], method: Method, site: str, row: str) -> list[str]:
    """The graphs were fitted alike."""
    first = graphs[0]
    n_rows = sum(graph.n_rows for graph in graphs)
    width = "" if first.clock is None else f" of {1000 * first.clock.width:g} ms"
    data = f"{format_count(len(first.nodes), site)} from {format_count(n_rows, row)}{width}, with {PROGRAM}"
    if "efficacy" in first.edges:
        sentences = [
            f"Putative synapses were inferred among {data}.",
            "Each pair's cross-correlogram was modeled as a smooth baseline plus a delayed exponential kernel in either "
            f"direction, with delays of up to about {format_count(first.lags, row)}. The priors were learned from "
            "the recording, and what passed through a third recorded unit was taken out.",
        ]
    else:
        past = f"each one's dependence on the last {format_count(first.lags, row)} of the others"
        sentences = [
            f"A graph of {past if first.directed else 'conditional dependence'} was estimated among {data}.",
            _VARIATIONS.get(method.variation, ""),
            _describe_neighbor_selection(graphs, method, site),
        ]
    orders = dict.fromkeys(graph.row_order for graph in graphs if "efficacy" not in graph.edges)
    return [
        *sentences,
        f"All were conditioned on {format_list(first.covariates)}." * bool(first.covariates),
        f"Rows were weighted by {method.weights}." * (method.weights is not None),
        f"{format_count(method.n_required, 'pair')} had to be an edge." * bool(method.n_required),
        f"{format_count(method.n_forbidden, 'pair')} could not be an edge." * bool(method.n_forbidden),
        _describe_edge_selection(method),
        *(DEPENDENCE.get(order, "").format(row=row, cluster=method.cluster or "cluster") for order in orders),
    ]


def _describe_neighbor_selection(graphs: list[Graph], method: Method, site: str) -> str:
    neighborhoods = [own for graph in graphs for own in graph.neighborhoods.values()]
    forms = Counter(own.form for own in neighborhoods)
    ways = []
    if any(own.searched_size for own in neighborhoods):
        penalty = _TABLE_PENALTIES.get(method.penalty, f"a penalty constant of {method.penalty}")
        ways.append(
            f"by penalized tables of conditional probabilities (Lerasle and Takahashi, 2016), with {penalty}"
        )
    if regressions := [words for form, words in _REGRESSIONS.items() if forms[form]]:
        ways.append(
            f"{'where that fitted better or a table did not apply, ' * bool(ways)}by stepwise {' or '.join(regressions)}"
        )
    most = f", at most {method.max_size}," * (method.max_size is not None)
    both = " An edge needed the support of both its ends." * (method.rule == "and")
    return f"Each {site}'s neighbors{most} were selected {', or, '.join(ways)}.{both}" * bool(ways)


def _describe_edge_selection(method: Method) -> str:
    if method.alpha is None:
        return "No test followed the selection."
    if method.control == "fwer":
        return f"Edges were kept by tests that hold the chance of any false edge to {100 * method.alpha:g}%."
    return (
        "Edges were kept by an empirical Bayes rule that holds the expected share of false edges to "
        f"{100 * method.alpha:g}%."
    )
