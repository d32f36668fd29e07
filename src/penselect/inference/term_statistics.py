"""The results of tests."""

from dataclasses import dataclass

from penselect._utils.types import BoolArray, Float64Array


@dataclass(frozen=True)
class NeighborTestResult:
    """The evidence that a site depends on one neighbor, given its other neighbors.

    Attributes
    ----------
    neighbor : int
    strength : float
        The conditional mutual information, in nats per row.
    sign : int
        +1 if later levels go together, -1 if they exclude each other, and 0 if there is no one direction.
    log_pvalue : float
    """

    neighbor: int
    strength: float
    sign: int
    log_pvalue: float


@dataclass(frozen=True, eq=False)
class CandidateStatistics:
    """What one site's model says of every site of the field, as normal scores. NaN is no test.

    Attributes
    ----------
    main : (sites,)
        For the simplest dependence that the two can have, given the site's other neighbors.
    is_signed : (sites,)
        Whether ``main`` has the sign of that dependence.
    beyond : (sites,)
        For what that leaves: curves, and terms of three or more sites.
    links : list of Link
        To the site's neighbors.
    inflation : (sites,)
        The factors by which the statistics were divided.
    head : object
        Whatever the site's form would like to start from, when it weighs the site again.
    """

    main: Float64Array
    is_signed: BoolArray
    beyond: Float64Array
    links: list[NeighborTestResult]
    inflation: Float64Array
    head: object = None
