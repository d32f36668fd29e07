"""The forms that a site's law can take. A new one is one file here, registered in ``FORMS`` and ``FormName``."""

from penselect.graph.node_models.additive import AdditiveModel
from penselect.graph.node_models.base import NodeModel
from penselect.graph.node_models.gaussian import GaussianModel
from penselect.graph.node_models.ordinal import OrdinalModel
from penselect.graph.node_models.table import TableModel

FORMS: dict[str, type[NodeModel]] = {
    form.name: form for form in (TableModel, AdditiveModel, OrdinalModel, GaussianModel)
}
"""By name. Those that suit a field compete under ``form="auto"``, and the earlier wins a tie."""
