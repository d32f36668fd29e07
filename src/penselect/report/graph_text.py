"""A graph in words: what it shows, what could make it wrong, and how it was searched."""

from collections import Counter
from collections.abc import Hashable
from typing import Any

from penselect._utils.validation import format_count, format_list, format_name
from penselect.graph.credible_sets import MAX_UNDECIDED
from penselect.graph.neighborhood import Neighborhood
from penselect.graph.node_models import FORMS
from penselect.graph.result import Graph
from penselect.graph.timing import WINDOW
from penselect.report.table import format_effect_size

_NAMED_EDGES = 3
_MAX_ORDERS = 8
_ROW_ORDER = {
    "independent": "{Rows} were read as independent.",
    "sorted": "{Rows} were read as independent: their order comes from sorting.",
    "time series": "Nearby {rows} resemble each other, as in a time series or in clusters, and the tests allow for that.",
    "clustered": "{Rows} were read in their clusters, and the tests allow for that.",
}
_MIXED_LEVELS = (
    " The graph mixes what varies within clusters with what differs between them. Where those disagree, it shows neither: "
    "take them apart with --variation within and --variation between."
)


def describe_findings(graph: Graph, site: str, row: str) -> list[str]:
    linked = {*graph.edges["source"], *graph.edges["target"]}
    alone = [name for name in graph.nodes if name not in linked]
    edges = format_count(len(graph.edges), "directed edge" if graph.directed else "edge")
    lines = [f"{edges} among {format_count(len(graph.nodes), site)}, from {format_count(graph.n_rows, row)}."]
    if graph.score_cutoff:
        lines[0] += f" {graph.score_cutoff}"
    lines += [*_describe_timing(graph), *_describe_slow_edges(graph)]
    if linked:
        phrases = "; ".join(
            _describe_edge(graph, edge, site) for edge in graph.edges.head(_NAMED_EDGES).to_dict("records")
        )
        first = "The clearest" if has_synapses(graph) else "The strongest"
        lines.append(f"{first if len(graph.edges) > _NAMED_EDGES else 'Other things equal'}: {phrases}.")
    return [
        *lines,
        *describe_covariates(graph),
        *[f"No edge: {format_list(alone, 20)}."] * bool(linked and alone),
    ]


def list_caveats(graph: Graph, site: str, row: str) -> list[str]:
    lines = [graph.order_doubt] * bool(graph.order_doubt)
    if len(graph.edges):
        lines += [*_describe_error_control(graph), _describe_edge_meaning(graph, site)]
    if graph.undecided is not None and (count := len(graph.undecided)):
        least = "At least " if count == MAX_UNDECIDED else ""
        lines.append(
            f"{least}{format_count(count, 'other pair')} undecided: the data are too few to rule out an edge."
        )
    if "alternatives" in graph.edges and (count := int((graph.edges["alternatives"] != "").sum())):
        lines.append(
            f"{format_count(count, 'edge')} could as well belong to a very similar {site}: see the alternatives."
        )
    return [
        *lines,
        *describe_row_order(graph, row),
        *_describe_inferred_levels(graph, site),
        *_describe_level_orders(graph),
    ]


def describe_search(graph: Graph, site: str) -> list[str]:
    if has_synapses(graph):
        return ["Each pair's correlogram was set against a slow baseline, in both directions."]
    return [*_describe_measurement_levels(graph), *describe_search_limits(graph, site)]


def has_synapses(graph: Graph) -> bool:
    return "efficacy" in graph.edges


def describe_covariates(graph: Graph) -> list[str]:
    return [f"All are given {format_list(graph.covariates)}."] * bool(graph.covariates)


def describe_row_order(graph: Graph, row: str) -> list[str]:
    if has_synapses(graph):
        return []
    method = graph.method
    advice = ""
    if method is not None and method.cluster is not None:
        advice = _MIXED_LEVELS * (method.variation not in ("within", "between"))
    elif graph.row_order == "independent" and row == "row":
        advice = " If some belong together, as one person's do, give --cluster."
    return [_ROW_ORDER[graph.row_order].format(Rows=f"{row.capitalize()}s", rows=f"{row}s") + advice]


def describe_search_limits(graph: Graph, site: str) -> list[str]:
    neighborhoods = graph.neighborhoods.values()
    searched = [own for own in neighborhoods if own.searched_size]
    taken = Counter(own.form for own in neighborhoods)
    inexact = [form for form in FORMS.values() if form.caveat and taken[form.name]]
    lines = [f"{format_count(taken[form.name], site)} took {form.caveat}." for form in inexact]
    if searched:
        exhaustive = min(own.exhaustive_size for own in searched)
        largest = max(own.searched_size for own in searched)
        beyond = f", and promising ones up to {largest} (not exact)" * (largest > exhaustive)
        lines.insert(
            0,
            f"Every set of up to {format_count(exhaustive, 'neighbor')} was tried as a table of chances{beyond}.",
        )
    return [" ".join(lines)] if lines else []


def _describe_edge(graph: Graph, edge: dict[Any, Any], site: str) -> str:
    source, target, sign = format_name(edge["source"], site), format_name(edge["target"], site), edge["sign"]
    if has_synapses(graph):
        return (
            f"{source} {'excites' if sign > 0 else 'inhibits'} {target} after {1000 * edge['delay']:.2g} ms"
        )
    if graph.directed:
        return f"{target} depends on the past of {source}"
    if not sign:
        return f"{source} and {target} depend on each other, in no one direction"
    effect = edge.get("effect", float("nan"))
    # The words give the direction, so a sign would only seem to contradict them.
    size = f" (effect of size {format_effect_size(abs(effect))})" if effect == effect else ""
    if site == "unit":
        return f"{source} and {target} {'fire together' if sign > 0 else 'avoid each other'}{size}"
    first, second = (graph.neighborhoods[edge[end]] for end in ("source", "target"))
    return (
        f"{_describe_direction(first, source, 1)} goes with {_describe_direction(second, target, sign)}{size}"
    )


def _describe_direction(column: Neighborhood, name: str, sign: int) -> str:
    """A column's high or low end."""
    if column.kind != "continuous":
        level = column.levels[-1 if sign > 0 else 0]
        if len(column.levels) == 2:
            return f"{name} = {f'{level:g}' if isinstance(level, float) else level}"
        if not _are_plain(column):
            return f"{name} nearer to {level}"
    return f"{'higher' if sign > 0 else 'lower'} {name}"


def _are_plain(column: Neighborhood) -> bool:
    """Whether its levels are numbers, in their own order."""
    return column.levels.dtype.kind in "iufb" and bool((column.levels[:-1] < column.levels[1:]).all())


def _describe_timing(graph: Graph) -> list[str]:
    if not len(graph.edges):
        return []
    if has_synapses(graph):
        signs = graph.edges["sign"]
        return [f"Excitatory: {(signs > 0).sum():,}. Inhibitory: {(signs < 0).sum():,}."]
    if graph.directed or "timing" not in graph.edges:
        return []
    n_fine, n_slow = _count_timing_classes(graph)
    return [
        f"Timing: {n_fine:,} fine (beyond a shuffle within {WINDOW} bins), {n_slow:,} slow co-modulation."
    ]


def _count_timing_classes(graph: Graph) -> tuple[int, int]:
    timing = list(graph.edges.get("timing", []))
    return timing.count("fine"), timing.count("slow")


def _describe_slow_edges(graph: Graph) -> list[str]:
    n_fine, n_slow = _count_timing_classes(graph)
    remedy = (
        "The covariates do not explain that. Add others"
        if graph.covariates
        else "Condition on those (--series, --trials, --population)"
    )
    return [
        f"Most are slow, as a shared state, place or stimulus makes them. {remedy}, or look for synapses (--lags 5)."
    ] * (n_slow > n_fine and not graph.directed)


def _describe_error_control(graph: Graph) -> list[str]:
    if (method := graph.method) is None:
        return []
    if method.alpha is None:
        return ["The criterion's own choice stands, with no test, so some edges may be noise."]
    if method.control == "fwer":
        return [f"The chance of any false edge is at most {100 * method.alpha:g}%. Weak ones are missed."]
    return [f"On average at most {100 * method.alpha:g}% of such edges are false."]


def _describe_edge_meaning(graph: Graph, site: str) -> str:
    if has_synapses(graph):
        return (
            "An edge means that the target's firing changes soon after the source's spikes, beyond any slow drive. "
            "An unrecorded neuron that drives both, or a sorting error, can do that too."
        )
    meaning = (
        "the target depends on the source's recent past"
        if graph.directed
        else f"two {site}s depend on each other"
    )
    return f"An edge means that {meaning}, given the others. It need not be a cause."


def _describe_measurement_levels(graph: Graph) -> list[str]:
    by_kind: dict[str, list[Hashable]] = {}
    for site, own in graph.neighborhoods.items():
        if len(own.levels) > 1 and site not in graph.covariates and not graph.directed:
            is_binary = len(own.levels) == 2 and own.kind != "continuous"
            by_kind.setdefault("Two levels" if is_binary else own.kind.capitalize(), []).append(site)
    if not by_kind.keys() - {"Two levels"}:
        return []
    return [" ".join(f"{kind}: {format_list(sites)}." for kind, sites in sorted(by_kind.items()))]


def _describe_inferred_levels(graph: Graph, site: str) -> list[str]:
    """The data cannot show that numbers are only codes, or that unknown words have an order."""
    several = [
        own for own in graph.neighborhoods.values() if own.kind != "continuous" and len(own.levels) > 2
    ] * (site == "column")
    coded = [own.site for own in several if own.kind == "ordinal" and _are_plain(own)]
    worded = [own.site for own in several if own.kind == "nominal" and not _are_plain(own)]
    lines = {
        f"Read as ordered: {format_list(coded)}. If the numbers are only codes, give --kinds NAME=nominal.": coded,
        f"Read as unordered: {format_list(worded)}. If the levels have an order, give --kinds NAME=LOW,MID,HIGH.": worded,
    }
    return [line for line, columns in lines.items() if columns]


def _describe_level_orders(graph: Graph) -> list[str]:
    """The order of any levels of text that a sign rests on."""
    signed = graph.edges[graph.edges["sign"] != 0]
    ends = {*signed["source"], *signed["target"]}
    by_order: dict[str, list[Hashable]] = {}
    for site, own in graph.neighborhoods.items():
        if site in ends and not _are_plain(own) and not graph.directed:
            by_order.setdefault(" < ".join(map(str, own.levels)), []).append(site)
    orders = [f"{order} ({format_list(sites)})" for order, sites in by_order.items()]
    more = f"; and {len(orders) - _MAX_ORDERS} more, in the table of neighborhoods" * (
        len(orders) > _MAX_ORDERS
    )
    return [f"Signs rest on these orders: {'; '.join(orders[:_MAX_ORDERS])}{more}."] * bool(orders)
