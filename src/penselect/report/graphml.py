"""A graph as GraphML, for Cytoscape, Gephi or igraph."""

import io
import re
from collections import Counter

from penselect.graph.result import Graph
from penselect.report.document import to_json_value

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_graphml(graph: Graph) -> bytes:
    """The graph with its edges' columns. Each node's text is its id and, for igraph, its ``name``."""
    import networkx
    from networkx.readwrite.graphml import GraphMLWriter

    names = [_replace_invalid_xml(str(site)) for site in graph.sites]
    counts = Counter(names)
    ids = [name if counts[name] == 1 else f"{name} ({index})" for index, name in enumerate(names)]
    id_of = dict(zip(graph.sites, ids, strict=True))
    network = networkx.DiGraph() if graph.directed else networkx.Graph()
    network.add_nodes_from((own, {"name": name}) for own, name in zip(ids, names, strict=True))
    measures = to_json_value(graph.edges.drop(columns=["source", "target"]).to_dict("records"))
    for source, target, own in zip(graph.edges["source"], graph.edges["target"], measures, strict=True):
        filled = {name: _replace_invalid_xml(value) for name, value in own.items() if value is not None}
        network.add_edge(id_of[source], id_of[target], **filled)
    writer = GraphMLWriter(network)
    # networkx writes Python's True and False, which the format does not allow.
    booleans = {key.get("id") for key in writer.xml.iter("key") if key.get("attr.type") == "boolean"}
    for datum in writer.xml.iter("data"):
        if datum.get("key") in booleans:
            datum.text = datum.text.lower()
    file = io.BytesIO()
    writer.dump(file)
    return file.getvalue()


def _replace_invalid_xml(value: object) -> object:
    return _NOT_XML.sub(" ", value) if isinstance(value, str) else value
