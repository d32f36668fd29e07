"""Kernels that count by visiting rows. They suit any alphabets and any size of neighborhood.

Most rows have code 0 at most sites. So these kernels list the rows that have another code at some chosen sites,
label them by their combination of codes, and find the counts of all other rows by subtraction.

A *score* is what a contrast negates and scales: the sum of N(a, c)^2 / N(c) for the L2 loss, and of
N(a, c) log(N(a, c) / N(c)) for the likelihood. ``xlogx`` holds k log k for the latter and is empty for
the former.

Several kernels take the arrays of a field's ``MergedRows``:

first : (sites + 1,)
    Site j owns features ``first[j]`` to ``first[j + 1]``, one for each code above 0.
starts, rows : (features + 1,), (any,)
    Feature f has the increasing ``rows[starts[f] : starts[f + 1]]``.
levels : (sites,)
    A code past a site's levels is its gap.
bits : (rows, words)
    Bit f of a line says that the row has feature f.
weights : (rows,) or (0,)
    How many equal rows each stands for, if any were merged.
sizes : (features + 1,)
    The rows that have each feature, and last all rows.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from penselect._utils.jit import kernel, step
from penselect._utils.types import BitsetArray, Codes, Float64Array, Int32Array, Int64Array, Rows

NO_SITE = -1

# The lines of the tree of labels. For each label: the one that it split from, the feature that split it off,
# and the last one that split from it. The fourth line lists the rows that left label 0.
_PARENT, _FEATURE, _CHILD, _TOUCHED = range(4)
_BYTE_ROWS = 255  # One-byte counters are four times faster, and hold this many rows.


@intrinsic
def _add_bits(_: Any, counts: Any, start: Any, word: Any) -> Any:
    """Add the 64 bits of a word to 64 consecutive one-byte counters, as one vector operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        lanes = ir.VectorType(ir.IntType(8), 64)
        address = builder.bitcast(builder.gep(data, [arguments[1]]), lanes.as_pointer())
        bits = builder.zext(builder.bitcast(arguments[2], ir.VectorType(ir.IntType(1), 64)), lanes)
        builder.store(builder.add(builder.load(address, typ=lanes, align=1), bits), address, align=1)

    return types.void(counts, types.int64, types.uint64), generate


@step
def _count_features(
    bits: BitsetArray, weights: Int64Array, rows: Rows, low: int, high: int, small: Codes, counts: Int32Array
) -> int:
    """Count each feature among ``rows[low:high]``, and return the number of those rows.

    ``counts`` receives them. ``small`` is one byte of scratch space for each bit of a row, and is left at 0.
    """
    if len(weights):  # Rows are merged only if their features fit in one word.
        total = 0
        for feature in range(len(small)):
            counts[feature] = 0
        for index in range(low, high):
            row = np.uint32(rows[np.uint64(index)])
            word = bits[row, 0]
            total = total + weights[row]
            while word:
                counts[trailing_zeros(word)] += weights[row]
                word &= word - np.uint64(1)
        return total
    for start in range(low, high, _BYTE_ROWS):
        for index in range(start, min(start + _BYTE_ROWS, high)):
            row = np.uint32(rows[np.uint64(index)])
            for word in range(bits.shape[1]):
                _add_bits(small, 64 * word, bits[row, word])
        keep = start > low
        for feature in range(len(small)):
            counts[feature] = counts[feature] * keep + small[feature]
            small[feature] = 0
    return high - low


@kernel
def pack_rows(starts: Int64Array, rows: Rows, bits: BitsetArray) -> None:
    """Set bit f of each row that has feature f."""
    for feature in range(len(starts) - 1):
        word = feature // 64
        bit = np.uint64(1) << np.uint64(feature % 64)
        for row in rows[starts[feature] : starts[feature + 1]]:
            bits[np.uint32(row), word] |= bit


@kernel
def count_pairs(starts: Int64Array, rows: Rows, bits: BitsetArray, weights: Int64Array) -> Int32Array:
    """For the features that begin at ``starts``, the rows that they share with each feature."""
    counts = np.zeros((len(starts) - 1, 64 * bits.shape[1]), np.int32)
    small = np.zeros(64 * bits.shape[1], np.uint8)
    for feature in range(len(starts) - 1):
        _count_features(bits, weights, rows, starts[feature], starts[feature + 1], small, counts[feature])
    return counts


@step
def _label_rows(
    first: Int64Array, starts: Int64Array, rows: Rows, sites: Int64Array, label: Int32Array, tree: Int32Array
) -> tuple[int, int]:
    """Give rows with the same codes at ``sites`` the same label; rows that are all 0 keep label 0.

    Each feature splits the labels that it meets. ``label`` has one for each row, all 0 at first, and
    ``tree`` records the splits. Returns the numbers of labels and of rows that left label 0.
    """
    parent = tree[_PARENT]
    split = tree[_FEATURE]
    child = tree[_CHILD]
    touched = tree[_TOUCHED]
    n_labels = 1
    n_touched = 0
    child[0] = 0
    for site in sites:
        for feature in range(first[site], first[site + 1] if site != NO_SITE else 0):
            fresh = n_labels
            for signed in rows[starts[feature] : starts[feature + 1]]:
                row = np.uint32(signed)
                old = np.uint32(label[row])
                if child[old] < fresh:  # This feature has not split that label yet.
                    child[old] = n_labels
                    parent[n_labels] = old
                    split[n_labels] = feature
                    child[n_labels] = 0
                    n_labels += 1
                label[row] = child[old]
                touched[np.uint32(n_touched)] = row
                n_touched += old == 0
    return n_labels, n_touched


@step
def _compute_tree_capacity(first: Int64Array, starts: Int64Array, sites: Int64Array) -> int:
    """The most labels, and rows with a label, that some sites can make."""
    room = 2  # label 0, and a place that the branchless list of touched rows writes past its end
    for site in sites:
        room += starts[first[site + 1]] - starts[first[site]] if site != NO_SITE else 0
    return room


@kernel
def count_cells(
    first: Int64Array, starts: Int64Array, rows: Rows, weights: Int64Array, n_rows: int, sites: Int64Array
) -> tuple[Codes, Int64Array]:
    """The combinations of codes that occur at ``sites``, as cells x sites, and the rows that have each."""
    label = np.zeros(len(weights) or n_rows, np.int32)
    tree = np.empty((4, _compute_tree_capacity(first, starts, sites)), np.int32)
    n_labels, n_touched = _label_rows(first, starts, rows, sites, label, tree)
    sizes = np.zeros(n_labels, np.int64)
    sizes[0] = n_rows
    for row in tree[_TOUCHED, :n_touched]:
        weight = weights[row] if len(weights) else 1
        sizes[label[row]] += weight
        sizes[0] -= weight
    n_cells = 0
    for size in sizes:
        n_cells += size > 0
    cells = np.zeros((n_cells, len(sites)), np.uint8)
    counts = np.empty(n_cells, np.int64)
    cell = 0
    for leaf in range(n_labels):
        if sizes[leaf]:
            node = leaf  # The way back to label 0 meets the cell's features, last site first.
            for column in range(len(sites) - 1, -1, -1):
                if node and first[sites[column]] <= tree[_FEATURE, node] < first[sites[column] + 1]:
                    cells[cell, column] = tree[_FEATURE, node] - first[sites[column]] + 1
                    node = tree[_PARENT, node]
            counts[cell] = sizes[leaf]
            cell += 1
    return cells, counts


@step
def _add_level(
    counts: Int32Array,
    size: int,
    first: Int64Array,
    xlogx: Float64Array,
    totals: Int32Array,
    terms: Float64Array,
) -> None:
    """Add one level of the target, within one stratum, to the sums for each code of each candidate.

    All three arrays have one *place* per feature, then one per site for its code 0. ``counts`` has the
    features' among the ``size`` rows of this level. ``totals`` sums the counts, and ``terms`` N^2 or N log N.
    """
    n_features = first[-1]
    for site in range(len(first) - 1):
        rest = size
        for feature in range(first[site], first[site + 1]):
            rest -= counts[np.uint32(feature)]
        counts[np.uint32(n_features + site)] = rest
    for index in range(len(totals)):
        totals[index] += counts[index]
    if len(xlogx):
        for index in range(len(totals)):
            terms[index] += xlogx[np.uint32(counts[index])]
    else:
        for index in range(len(totals)):
            terms[index] += float(counts[index]) ** 2


@step
def _close_stratum(
    xlogx: Float64Array, totals: Int32Array, terms: Float64Array, gained: Float64Array, occupied: Int32Array
) -> None:
    """Add each place's score to ``gained``, and 1 to ``occupied`` if it has rows. Clear the sums."""
    if len(xlogx):
        for index in range(len(totals)):
            gained[index] += terms[index] - xlogx[np.uint32(totals[index])]
    else:
        for index in range(len(totals)):
            gained[index] += terms[index] / max(totals[index], 1)
    for index in range(len(totals)):
        occupied[index] += totals[index] > 0
        totals[index] = 0
        terms[index] = 0.0


@step
def _sort_by_label(touched: Int32Array, label: Int32Array, n_labels: int, ordered: Int32Array) -> Int32Array:
    """Put the touched rows in ``ordered``, and their labels back to 0. Returns where each label's rows end."""
    ends = np.zeros(n_labels + 1, np.int32)
    for row in touched:
        ends[np.uint32(label[np.uint32(row)] + 1)] += 1
    for node in range(n_labels):
        ends[node + 1] += ends[node]
    for row in touched:
        own = np.uint32(label[np.uint32(row)])
        ordered[np.uint32(ends[own])] = row
        ends[own] += 1
        label[np.uint32(row)] = 0
    return ends


@kernel
def score_extensions(
    first: Int64Array, starts: Int64Array, rows: Rows, levels: Int64Array, bits: BitsetArray, weights: Int64Array,
    sizes: Int64Array, xlogx: Float64Array, jobs: Int64Array,
) -> tuple[Float64Array, Int64Array]:  # fmt: skip
    """Score a neighborhood with each site added to it, in one pass over its rows.

    A *stratum* is a configuration of the neighbors. Counting every feature within each stratum and level of the
    target gives all the larger tables at once. Rows that are 0 at the target and all neighbors are never visited.

    Parameters
    ----------
    first, starts, rows, levels, bits, weights, sizes, xlogx
        See the top of this file.
    jobs : (jobs, neighbors + 1)
        The neighbors, padded with NO_SITE, then the target.

    Returns
    -------
    The scores, and the numbers of configurations that occur, each as jobs x added sites. The entries of
    the target and of its neighbors have no use.
    """
    n_rows, n_words = bits.shape
    n_sites = len(levels)
    n_features = first[-1]
    n_places = n_features + n_sites
    scores = np.zeros((len(jobs), n_sites))
    configurations = np.zeros((len(jobs), n_sites), np.int64)
    room = 0
    for job in range(len(jobs)):
        room = max(room, _compute_tree_capacity(first, starts, jobs[job]))
    label = np.zeros(n_rows, np.int32)
    tree = np.empty((4, room), np.int32)
    ordered = np.empty(room, np.int32)
    counts = np.zeros(max(n_places, 64 * n_words), np.int32)
    small = np.zeros(64 * n_words, np.uint8)
    unvisited = np.empty(n_features, np.int32)
    totals = np.zeros(n_places, np.int32)
    terms = np.zeros(n_places)
    for job in range(len(jobs)):
        # 1. Label the rows by their codes at the neighbors and the target, and bring each label's together.
        target = jobs[job, -1]
        n_labels, n_touched = _label_rows(first, starts, rows, jobs[job], label, tree)
        ends = _sort_by_label(tree[_TOUCHED, :n_touched], label, n_labels, ordered)

        # 2. The target splits last, so the first labels are the strata, with the target at 0, and the rest
        # are their children. Chain each stratum to its children, in the line that the labeling no longer needs.
        parent = tree[_PARENT]
        split = tree[_FEATURE]
        following = tree[_CHILD]
        n_strata = n_labels
        while n_strata > 1 and first[target] <= split[n_strata - 1] < first[target + 1]:
            n_strata -= 1
        following[:n_labels] = -1
        for node in range(n_strata, n_labels):
            following[node] = following[parent[node]]
            following[parent[node]] = node

        # 3. Count and score each stratum. Label 0 comes last, since its counts are what the others leave.
        for feature in range(n_features):
            unvisited[feature] = sizes[feature]
        n_unvisited = sizes[-1]
        gained = np.zeros(n_places)
        occupied = np.zeros(n_places, np.int32)
        for stratum in range(n_strata - 1, -1, -1):
            node = stratum
            has_rows = stratum == 0
            while node >= 0:
                if node and ends[node] > ends[node - 1]:
                    low = np.int64(ends[node - 1])
                    high = np.int64(ends[node])
                    size = _count_features(bits, weights, ordered, low, high, small, counts)
                    n_unvisited -= size
                    for feature in range(n_features):
                        unvisited[feature] -= counts[feature]
                    is_gap = node >= n_strata and split[node] - first[target] + 1 >= levels[target]
                    if not is_gap:
                        _add_level(counts, size, first, xlogx, totals, terms)
                        has_rows = True
                node = following[node]
            if stratum == 0:
                for feature in range(n_features):
                    counts[feature] = unvisited[feature]
                _add_level(counts, n_unvisited, first, xlogx, totals, terms)
            if has_rows:  # An empty stratum would add nothing.
                _close_stratum(xlogx, totals, terms, gained, occupied)

        # 4. An added site's table has the places of all its codes.
        for site in range(n_sites):
            score = gained[n_features + site]
            count = occupied[n_features + site]
            for feature in range(first[site], first[site + 1]):
                score += gained[feature]
                count += occupied[feature]
            scores[job, site] = score
            configurations[job, site] = count
    return scores, configurations
