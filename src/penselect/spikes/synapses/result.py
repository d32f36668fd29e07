"""What the search for synapses returns."""

from dataclasses import dataclass

from penselect._utils.types import Float64Array, Int64Array


@dataclass(frozen=True, eq=False)
class Synapses:
    """Each ordered pair that was tested, with its likelier kind of synapse. Delays are in bins.

    ``shapes`` are places among the kernels of a model with these ``decays``.
    """

    sources: Int64Array
    targets: Int64Array
    signs: Int64Array
    probabilities: Float64Array
    scores: Float64Array
    delays: Float64Array
    efficacies: Float64Array
    shapes: Int64Array
    decays: Float64Array
