"""The conditional G-test, with a tail that holds on thin tables.

The chi-square tail is far too light when cells hold a few rows. Instead, each stratum's G splits exactly
into G's of 2 x 2 tables (Lancaster's partition), and each of those is hypergeometric given its margins.
Their cumulant functions add up, and a saddlepoint turns the sum into a tail probability.
"""

import math

import numpy as np

from penselect._utils.jit import kernel, step
from penselect._utils.types import BoolArray, Codes, Float64Array, Int64Array

_THICK = 50.0  # with this many rows expected in each cell, a 2 x 2 table's G is chi-square
_MIN_REACH = 12  # A thin table's corner is followed this far from its mean,
_REACH_ERRORS = 10  # and so many standard errors more. Further out, no probability is left that matters.
_MIN_THINNED = 1.2  # A smaller inflation changes few counts, once they are rounded.
_CODES = 256

# The columns of a 2 x 2 table, and of a null law.
_CORNER, _ROW, _COLUMN, _TOTAL = range(4)
_G, _LOG_CHANCE = range(2)

# The saddlepoint.
_CONSTANT = 1e-9  # A G with less variance has one value.
_NEAR_MEAN = 0.1  # in standard deviations. There the saddlepoint is unstable, and the normal tail is right.
_STEEPEST = 8.0  # A steeper tilt leaves nothing but the largest G.
_MAX_STEPS = 60
_CLOSE = 1e-6
_ROUNDING = 1e-12
_TINY = 1e-300
_UNDERFLOW_ROOT = 30  # Past this, erfc nears the smallest double, and its first asymptotic term is enough.

# Past this statistic, and so much for each table, no test is in doubt, and the chi-square tail saves the work.
_SURE = 200
_SURE_PER_TABLE = 4


@step
def _index_configurations(cells: Codes, columns: BoolArray) -> tuple[Int64Array, int]:
    """Number the combinations of codes in the columns where ``columns`` is true."""
    label = np.zeros(len(cells), np.int64)
    n_labels = 1
    for column in range(len(columns)):
        if columns[column]:
            codes = 1
            for cell in range(len(cells)):
                codes = max(codes, cells[cell, column] + 1)
            renamed = np.zeros(n_labels * codes, np.int64)
            for cell in range(len(cells)):
                label[cell] = label[cell] * codes + cells[cell, column]
                renamed[label[cell]] = 1
            n_labels = 0
            for key in range(len(renamed)):
                occurs = renamed[key]
                renamed[key] = n_labels
                n_labels += occurs
            for cell in range(len(cells)):
                label[cell] = renamed[label[cell]]
    return label, n_labels


@step
def _xlogx(count: float) -> float:
    return count * math.log(count) if count > 0 else 0.0


@step
def _compute_g_statistic(corner: int, row: int, column: int, total: int) -> float:
    """G of the 2 x 2 table with a given corner and margins."""
    cells = (
        _xlogx(corner)
        + _xlogx(row - corner)
        + _xlogx(column - corner)
        + _xlogx(total - row - column + corner)
    )
    margins = _xlogx(row) + _xlogx(total - row) + _xlogx(column) + _xlogx(total - column)
    return max(0.0, 2 * (cells - margins + _xlogx(total)))


@step
def _partition_table(cells: Codes, counts: Int64Array, tested: BoolArray) -> Int64Array:
    """Split the test into 2 x 2 tables, each as corner, row total, column total and total.

    Within a stratum, each group's level is set against the earlier groups and the earlier levels.
    """
    others = tested.copy()
    for column in range(len(tested)):
        others[column] = not tested[column]
    stratum, n_strata = _index_configurations(cells, others)
    group, n_groups = _index_configurations(cells, tested)
    # Chain each stratum's cells, numbered from 1.
    latest = np.zeros(n_strata, np.int64)
    previous = np.zeros(len(cells) + 1, np.int64)
    levels = 1
    for cell in range(len(cells)):
        previous[cell + 1] = latest[stratum[cell]]
        latest[stratum[cell]] = cell + 1
        levels = max(levels, cells[cell, -1] + 1)
    table = np.zeros((n_groups, levels), np.int64)
    present = np.zeros(n_groups, np.int64)
    sums = np.zeros(n_groups, np.int64)
    earlier = np.zeros(levels, np.int64)
    parts = np.zeros((len(cells) * (levels - 1), 4), np.int64)
    n_parts = 0
    for link in latest:
        # One stratum's table of groups x levels.
        n_present = 0
        while link:
            own = group[link - 1]
            if sums[own] == 0:
                present[n_present] = own
                n_present += 1
            sums[own] += counts[link - 1]
            table[own, cells[link - 1, -1]] += counts[link - 1]
            link = previous[link]
        # Commonest groups first, so that neither the order of rows nor the labels matter.
        for index in range(1, n_present):
            own = present[index]
            while index and (sums[present[index - 1]], -present[index - 1]) < (sums[own], -own):
                present[index] = present[index - 1]
                index -= 1
            present[index] = own
        # Peel off its 2 x 2 tables, and clear it. ``earlier`` sums the groups so far.
        for own in present[:n_present]:
            row = total = 0
            for level in range(levels):
                corner = table[own, level]
                column = table[own, level] + earlier[level]
                row = row + corner
                total = total + column
                if 0 < row < total and 0 < column < total:
                    parts[n_parts, _CORNER] = corner
                    parts[n_parts, _ROW] = row
                    parts[n_parts, _COLUMN] = column
                    parts[n_parts, _TOTAL] = total
                    n_parts += 1
                earlier[level] = column
                table[own, level] = 0
            sums[own] = 0
        for level in range(levels):
            earlier[level] = 0
    return parts[:n_parts]


@step
def _enumerate_null_distributions(parts: Int64Array) -> tuple[Float64Array, Int64Array]:
    """The values of G and their log-probabilities for each thin table, and where each table ends."""
    # Each thin table, with the lowest and highest corner to list.
    bounds = np.zeros((len(parts), 3), np.int64)
    ends = np.zeros(len(parts) + 1, np.int64)
    n_thin = 0
    for part in range(len(parts)):
        corner = parts[part, _CORNER]
        row = parts[part, _ROW]
        column = parts[part, _COLUMN]
        total = parts[part, _TOTAL]
        least = min(row, total - row) * min(column, total - column) / total
        if least < _THICK:
            mean = row * column / total
            reach = _MIN_REACH + _REACH_ERRORS * math.sqrt(least)
            low = max(0, row + column - total, min(corner, int(mean - reach)))
            high = min(row, column, max(corner, int(mean + reach)))
            bounds[n_thin, 0] = part
            bounds[n_thin, 1] = low
            bounds[n_thin, 2] = high
            ends[n_thin + 1] = ends[n_thin] + high - low + 1
            n_thin += 1
    laws = np.zeros((ends[n_thin], 2))
    for thin in range(n_thin):
        part = bounds[thin, 0]
        index = ends[thin]
        row = parts[part, _ROW]
        column = parts[part, _COLUMN]
        total = parts[part, _TOTAL]
        # Hypergeometric weights, each from the last, then scaled to a sum of 1.
        weight = heaviest = 0.0
        for corner in range(bounds[thin, 1], bounds[thin, 2] + 1):
            laws[index, _G] = _compute_g_statistic(corner, row, column, total)
            laws[index, _LOG_CHANCE] = weight
            heaviest = max(heaviest, weight)
            ways = (row - corner) * (column - corner) / ((corner + 1) * (total - row - column + corner + 1))
            weight += math.log(ways) if ways > 0 else 0.0
            index += 1
        scaled = 0.0
        for index in range(ends[thin], ends[thin + 1]):
            scaled += math.exp(laws[index, _LOG_CHANCE] - heaviest)
        for index in range(ends[thin], ends[thin + 1]):
            laws[index, _LOG_CHANCE] -= heaviest + math.log(scaled)
    return laws, ends[: n_thin + 1]


@step
def _compute_cumulants(
    tilt: float, degrees: float, laws: Float64Array, ends: Int64Array
) -> tuple[float, float, float]:
    """The cumulant function and its first two derivatives, of a chi-square plus the thin tables' G's."""
    value = mean = variance = 0.0
    if degrees:
        value = -degrees / 2 * math.log(1 - 2 * tilt)
        mean = degrees / (1 - 2 * tilt)
        variance = 2 * mean * mean / degrees
    for thin in range(len(ends) - 1):
        top = -np.inf
        for index in range(ends[thin], ends[thin + 1]):
            top = max(top, laws[index, _LOG_CHANCE] + tilt * laws[index, _G])
        mass = first = second = 0.0
        for index in range(ends[thin], ends[thin + 1]):
            weight = math.exp(laws[index, _LOG_CHANCE] + tilt * laws[index, _G] - top)
            mass += weight
            first += weight * laws[index, _G]
            second += weight * laws[index, _G] ** 2
        value += top + math.log(mass)
        mean += first / mass
        variance += max(0.0, second / mass - (first / mass) ** 2)
    return value, mean, variance


@step
def _compute_saddlepoint_tail(
    statistic: float, degrees: float, laws: Float64Array, ends: Int64Array
) -> float:
    """Log of the chance that a chi-square plus the thin tables' G's reaches the statistic."""
    _, mean, variance = _compute_cumulants(0.0, degrees, laws, ends)
    if variance < _CONSTANT:
        return 0.0
    if statistic <= mean + _NEAR_MEAN * math.sqrt(variance):
        return math.log(0.5 * math.erfc((statistic - mean) / math.sqrt(2 * variance)))
    # Find the tilt whose mean is the statistic, by Newton's method within a bracket.
    low = 0.0
    high = 0.5 if degrees else _STEEPEST
    tilt = 0.5 * (1 - mean / statistic)
    value = 0.0
    for _ in range(_MAX_STEPS):
        value, mean, variance = _compute_cumulants(tilt, degrees, laws, ends)
        if (mean - statistic) ** 2 < _CLOSE * variance or high - low < _ROUNDING:
            break
        low, high = (tilt, high) if mean < statistic else (low, tilt)
        newton = tilt + (statistic - mean) / max(variance, _TINY) * mean / statistic
        tilt = newton if low < newton < high else (low + high) / 2
    chernoff = min(value - tilt * statistic, -_ROUNDING)
    root = math.sqrt(-2 * chernoff)
    # Barndorff-Nielsen's corrected root. It fails at the end of a discrete law, where Chernoff is exact.
    root += math.log(max(tilt * math.sqrt(variance), _TINY) / root) / root
    if root > _UNDERFLOW_ROOT:
        return min(chernoff, -root * root / 2 - math.log(root * math.sqrt(2 * math.pi)))
    return min(chernoff, math.log(0.5 * math.erfc(root / math.sqrt(2))))


@step
def _thin_out(parts: Int64Array, inflation: float) -> None:
    """Give each table the rows that are as good as independent, and at least one in each margin."""
    for part in range(len(parts)):
        total = max(round(parts[part, _TOTAL] / inflation), 2)
        row = min(max(round(parts[part, _ROW] / inflation), 1), total - 1)
        column = min(max(round(parts[part, _COLUMN] / inflation), 1), total - 1)
        parts[part, _CORNER] = round(parts[part, _CORNER] / inflation)
        parts[part, _ROW] = row
        parts[part, _COLUMN] = column
        parts[part, _TOTAL] = total


@step
def _compute_inflated_tail(parts: Int64Array, statistic: float, inflation: float) -> float:
    """The log p-value of a statistic that has been divided by an inflation, under the null law of some 2 x 2 tables.

    Rows that repeat make a thin table look thick, and a thick table's G is smaller. So the larger p-value counts.
    """
    log_pvalue = _compute_null_tail(parts, statistic)
    if inflation < _MIN_THINNED:
        return log_pvalue
    _thin_out(parts, inflation)
    return max(log_pvalue, _compute_null_tail(parts, statistic))


@step
def _compute_null_tail(parts: Int64Array, statistic: float) -> float:
    is_sure = statistic > _SURE_PER_TABLE * len(parts) + _SURE
    laws, ends = _enumerate_null_distributions(parts[: 0 if is_sure else len(parts)])
    n_thin = len(ends) - 1
    return _compute_saddlepoint_tail(statistic, float(len(parts) - n_thin), laws, ends)


@kernel
def run_g_tests(
    cells: Codes, counts: Int64Array, groups: BoolArray, inflations: Float64Array
) -> tuple[Float64Array, Float64Array]:
    """Test the last column of ``cells`` against each group of the others, given the rest.

    Parameters
    ----------
    cells, counts : (cells, columns + 1), (cells,)
        The combinations of codes that occur, and their rows.
    groups : (tests, columns)
        The columns that each test takes together.
    inflations : (tests,)

    Returns
    -------
    Each test's G, and the log p-value of G divided by its inflation.
    """
    statistics = np.zeros(len(groups))
    log_pvalues = np.zeros(len(groups))
    for test in range(len(groups)):
        parts = _partition_table(cells, counts, groups[test])
        for part in range(len(parts)):
            statistics[test] += _compute_g_statistic(
                parts[part, _CORNER], parts[part, _ROW], parts[part, _COLUMN], parts[part, _TOTAL]
            )
        log_pvalues[test] = _compute_inflated_tail(
            parts, statistics[test] / inflations[test], inflations[test]
        )
    return statistics, log_pvalues


@kernel
def compute_marginal_tail(
    cells: Codes, counts: Int64Array, column: int, statistic: float, inflation: float
) -> float:
    """The log p-value of a likelihood ratio for one column, under the null law of its own table with the target.

    That law has the right degrees of freedom, and knows which levels are rare.

    Parameters
    ----------
    cells, counts : (cells, columns), (cells, levels)
        The combinations of codes that occur, and the target's rows in each.
    column : int
    statistic, inflation : float
        The first has been divided by the second.
    """
    table = np.zeros((_CODES, counts.shape[1]), np.int64)
    for line in range(len(cells)):
        for level in range(counts.shape[1]):
            table[cells[line, column], level] += counts[line, level]
    pairs = np.zeros((table.size, 2), np.uint8)
    sizes = np.zeros(table.size, np.int64)
    n_pairs = 0
    for code in range(_CODES):
        for level in range(counts.shape[1]):
            if table[code, level]:
                pairs[n_pairs, 0] = code
                pairs[n_pairs, 1] = level
                sizes[n_pairs] = table[code, level]
                n_pairs += 1
    return _compute_inflated_tail(
        _partition_table(pairs[:n_pairs], sizes[:n_pairs], np.ones(1, np.bool_)), statistic, inflation
    )
