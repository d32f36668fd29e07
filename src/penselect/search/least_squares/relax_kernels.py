"""The perspective bound on the RSS under a node.

Take a diagonal D with G - D positive semidefinite. Then RSS(b) - b'Db is convex, so it lies above its
tangent at any point, and what is left separates over columns: each has a *gain*, and only ROOM of them can
be had. Charging a *price* for each column, and refunding it for ROOM of them, lifts that limit. This is the
dual of the perspective relaxation. Coordinate descent looks for a good tangent point and Newton's method
for a good price. The bound holds wherever they stop, so the constants here change only the speed.

The descent minimizes RSS(b) plus a *charge* for each column. A column with coefficient b is in by the share
min(1, |b| D / edge), where edge = sqrt(price D). Wholly in, its charge is the price. Partly in, it is
2 edge |b| - D b^2.
"""

import math

from penselect._utils.jit import step
from penselect._utils.types import Float64Array
from penselect.search.least_squares.node_kernels import (
    CROSS,
    DIAGONAL,
    GRAM,
    INVERSE,
    N_FREE,
    POINT,
    PRICE,
    ROOM,
    RSS,
    Node,
    subtract_multiple,
)

MIN_PRICE = 1e-30  # The price changes by factors, so it could never leave 0.

_POWER_STEPS = 10
_POWER_MARGIN = 1.04  # The power method's estimate is low, usually by less than this.
_RETREAT = 0.93  # D shrinks by this whenever it proves too large.
_MAX_SWEEPS = 12  # Past that, branching is cheaper.

# Newton's step is in the log of the price's root. The sweeps lag behind the price, so it is bounded and damped.
_MIN_RESPONSE = 0.05  # keeps it finite when no column is partly in
_LARGEST_MOVE = 0.5
_DAMPING = 0.7


@step
def fit_diagonal(node: Node, spare: Float64Array) -> None:
    """Find a large D in proportion to 1 / diag(C). ``spare`` is scratch space of (columns + 2, columns)."""
    n_free = int(node.numbers[N_FREE])
    gram = node.matrices[GRAM]
    inverse = node.matrices[INVERSE]
    diagonal = node.vectors[DIAGONAL]

    # The power method, for the largest eigenvalue of C scaled to a unit diagonal. D must be divided by that.
    vector = spare[0]
    image = spare[1]
    largest = 1.0
    for line in range(n_free):
        diagonal[line] = 1 / inverse[line, line]
        vector[line] = math.sin(line * line + 1.0)  # any start with no pattern
    for _ in range(_POWER_STEPS):
        before = after = 0.0
        for line in range(n_free):
            image[line] = 0.0
        for line in range(n_free):
            subtract_multiple(image, -vector[line], inverse[line], n_free)
        for line in range(n_free):
            before += vector[line] ** 2 / diagonal[line]
            after += image[line] ** 2 * diagonal[line]
            vector[line] = image[line] * diagonal[line] / largest
        largest = math.sqrt(after / before)

    # Shrink D until an elimination confirms that G - D is positive.
    shrink = 1 / (_POWER_MARGIN * largest)
    while True:
        for line in range(n_free):
            diagonal[line] *= shrink
            for column in range(line + 1):
                spare[line, column] = gram[line, column]
            spare[line, line] -= diagonal[line]
        last = n_free - 1
        while last >= 0 and spare[last, last] > 0:
            for line in range(last):
                subtract_multiple(spare[line], spare[last, line] / spare[last, last], spare[last], line + 1)
            last -= 1
        if last < 0:
            return
        shrink = _RETREAT


@step
def solve_relaxation(node: Node, bar: float, gains: Float64Array, slope: Float64Array) -> tuple[float, int]:
    """Improve the node's POINT and PRICE until the bound reaches the bar, or has no hope of it.

    Parameters
    ----------
    node : Node
        With its DIAGONAL.
    bar : float
        The RSS to beat.
    gains : (columns,)
        Receives each place's gain less the price. Dropping a column with a positive one, or taking one with a
        negative one, raises the bound by that much.
    slope : (columns,)
        Scratch space for CROSS - G POINT.

    Returns
    -------
    The bound, and the sweeps that were spent.
    """
    n_free = int(node.numbers[N_FREE])
    room = node.numbers[ROOM]
    price = node.numbers[PRICE]
    gram = node.matrices[GRAM]
    cross = node.vectors[CROSS]
    diagonal = node.vectors[DIAGONAL]
    point = node.vectors[POINT]
    for line in range(n_free):
        slope[line] = cross[line]
    for line in range(n_free):
        if point[line]:
            subtract_multiple(slope, point[line], gram[line], n_free)
    bound = 0.0
    sweeps = 0
    while sweeps < _MAX_SWEEPS:
        sweeps += 1
        # One sweep of coordinate descent. In the relaxation a column may be in by any share from 0 to 1.
        used = 0.0  # the sum of the shares
        response = _MIN_RESPONSE  # how fast that falls as the log of the price's root grows
        charged = 0.0  # what the relaxation adds to the RSS at the point
        for line in range(n_free):
            length = gram[line, line]
            under = diagonal[line]  # D
            pull = slope[line] + length * point[line]  # the product with what the other columns leave
            value = 0.0
            if pull * pull * under > length * length * price:  # wholly in: least squares
                value = pull / length
                used += 1
                charged += price
            elif pull * pull > price * under:  # partly in: shrunk, as by the lasso
                edge = math.sqrt(price * under)
                softness = 1 / (length - under)
                size = (abs(pull) - edge) * softness
                value = math.copysign(size, pull)
                share = size * under / edge
                used += share
                response = response + share + under * softness
                charged += size * (2 * edge - under * size)
            if value != point[line]:
                subtract_multiple(slope, value - point[line], gram[line], n_free)
                point[line] = value

        # The bound from the tangent at this point, and the RSS there. Both have the refund.
        bound = at_point = node.numbers[RSS] - price * room
        for line in range(n_free):
            lifted = slope[line] + diagonal[line] * point[line]
            gains[line] = lifted * lifted / diagonal[line] - price
            bound -= point[line] * (cross[line] - lifted) + max(gains[line], 0.0)
            at_point -= point[line] * (cross[line] + slope[line])

        # Newton's step on the price, toward using exactly the room. It could add about ``promise``.
        move = min(max((used - room) / response, -_LARGEST_MOVE), _LARGEST_MOVE)
        promise = price * abs((used - room) * move)
        price *= (1 + _DAMPING * move) / (1 - _DAMPING * move)  # about exp(2 x the damped move)
        best_hope = at_point + charged + promise
        # The bound cannot pass that hope. Give up once it is nearer to the hope than the hope is to the bar.
        if bound >= bar or (best_hope < bar and best_hope - bound < bar - best_hope):
            break
    node.numbers[PRICE] = max(price, MIN_PRICE)
    return bound, sweeps
