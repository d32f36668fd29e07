"""Kernels that find the contingency table of every set of sites, from packed bits.

The *moment* of some features is the number of rows that have them all, and its *order* is their number.
A set's table follows by inclusion-exclusion from the moments of its subsets. Smaller sizes have stored
those, so only the *full* cells, with no code 0, are counted, and the one table serves each member as the target.

A set is a *prefix* of increasing sites, the last of which is its *top*, and one more site before them all.
The *size* counts neighbors, so a prefix has that many sites and a set has one more.
Prefixes are visited in colexicographic order, so the top changes seldom. The moment of features f1 < f2 < ...
is stored at the start of its order plus C(f1, 1) + C(f2, 2) + ...

A site's *alphabet* is its number of codes and its number of levels. Sites come sorted by it, fewest codes first.
"""

import numpy as np

from penselect._utils.jit import kernel, step
from penselect._utils.types import BitsetArray, Float64Array, Int32Array, Int64Array, Rows
from penselect.search.contingency.lane_kernels import N_SCRATCH_LINES, Scoring, score_lanes
from penselect.search.contingency.word_kernels import N_COUNTED, count_bits, transpose_bits

_MIN_LANES = 4
_MAX_LANES = 256
_CELLS_IN_CACHE = 1 << 16
_MORE_THAN_LEVELS = 1024  # so that one number tells a site's codes and its levels


@step
def _compact_features(
    first: Int64Array, starts: Int64Array, rows: Rows, bits: BitsetArray, top: int
) -> tuple[BitsetArray, Int64Array]:
    """Pack the earlier features over just the rows of each feature of site ``top``, 64 rows to a word.

    Returns words x features, and the word at which each of the top's features begins.
    """
    n_earlier = first[top]
    spans = np.zeros(first[top + 1] - n_earlier + 1, np.int64)
    for code in range(len(spans) - 1):
        spans[code + 1] = spans[code] + (starts[n_earlier + code + 1] - starts[n_earlier + code] + 63) // 64
    n_squares = (n_earlier + 63) // 64
    compact = np.zeros((spans[-1], 64 * n_squares), np.uint64)
    for code in range(len(spans) - 1):
        for line in range(spans[code], spans[code + 1]):
            # Gather 64 rows, as squares of 64 rows x 64 features.
            start = starts[n_earlier + code] + 64 * (line - spans[code])
            words = compact[line]
            for index in range(min(64, starts[n_earlier + code + 1] - start)):
                row = np.uint32(rows[np.uint64(start + index)])
                for square in range(n_squares):
                    words[np.uint64(64 * square + index)] = bits[row, square]
            for square in range(n_squares):
                transpose_bits(words, 64 * square)
    return compact, spans


@step
def _count_intersections(
    compact: BitsetArray,
    low: int,
    high: int,
    held: Int64Array,
    n_features: int,
    work: BitsetArray,
    counts: Int32Array,
) -> None:
    """For each of the first features, count the rows in words ``low`` to ``high`` that have it and all the ``held``.

    ``work`` is scratch space, for where the words begin in which some row has all the held features, and for those rows.
    """
    n_words = 0
    for word in range(low, high):
        mask = ~np.uint64(0)
        for feature in held:
            mask &= compact[np.uint64(word), np.uint64(feature)]
        work[0, np.uint64(n_words)] = word * compact.shape[1]
        work[1, np.uint64(n_words)] = mask
        n_words += mask != 0
    for index in range(0, n_features, N_COUNTED):
        count_bits(compact, work[0], work[1], n_words, counts, index)


@step
def _index_alphabets(first: Int64Array, levels: Int64Array) -> tuple[Int64Array, Int64Array]:
    """A number for each site's alphabet, and the site at which its run of that alphabet ends."""
    n_sites = len(levels)
    alphabets = np.empty(n_sites, np.int64)
    run_ends = np.empty(n_sites, np.int64)
    for site in range(n_sites - 1, -1, -1):
        alphabets[site] = _MORE_THAN_LEVELS * (first[site + 1] - first[site]) + levels[site]
        goes_on = site + 1 < n_sites and alphabets[site] == alphabets[site + 1]
        run_ends[site] = run_ends[site + 1] if goes_on else site + 1
    return alphabets, run_ends


@kernel
def scan_prefixes(
    first: Int64Array, starts: Int64Array, rows: Rows, levels: Int64Array, bits: BitsetArray, xlogx: Float64Array,
    positions: Int64Array, binomials: Int64Array, order_starts: Int64Array, moments: Int32Array, prefix: Int64Array,
    n_prefixes: int, count_all: bool, tie: float, n_complexities: int,
) -> tuple[Float64Array, Int32Array]:  # fmt: skip
    """Score the sets made of a prefix and any earlier site, for a run of prefixes.

    Parameters
    ----------
    first, starts, rows, levels, bits
        The field's ``PackedDataset``, with the sites sorted by alphabet.
    xlogx : (rows + 1,) or (0,)
        k log k for the likelihood, or nothing for the L2 loss.
    positions : (sites,)
        Each site's column before that sorting, which breaks ties.
    binomials : (features + 1, size + 2)
        C(f, k).
    order_starts : (size + 3,)
        Where the moments of each order begin.
    moments : (any,)
        Of all orders up to the size. Those of the next are stored too, if there is room.
    prefix : (size,)
        The first of the run. It is advanced in place.
    n_prefixes : int
    count_all : bool
        Whether complexity counts every configuration, or only those that occur.
    tie : float
        Scores closer than this are equal.
    n_complexities : int
        One more than the largest number of configurations.

    Returns
    -------
    The best score, as sites x complexities, and its neighbors, as sites x complexities x size.
    """
    size = len(prefix)
    alphabets, run_ends = _index_alphabets(first, levels)
    store = len(moments) > order_starts[size + 1]

    # The lanes, which wait until they are full or the next set has another shape.
    most_cells = n_complexities * (first[-1] - first[-2] + 1)
    n_lanes = max(_MIN_LANES, min(_MAX_LANES, _CELLS_IN_CACHE // most_cells))
    tables = np.empty((most_cells, n_lanes), np.int32)
    sets = np.empty((n_lanes, size + 1), np.int32)
    n_used = n_cells = 0
    best = np.full((len(levels), n_complexities), -np.inf)
    neighbors = np.zeros((len(levels), n_complexities, size), np.int32)
    scratch = np.empty((N_SCRATCH_LINES, n_lanes))
    scoring = Scoring(first, levels, xlogx, positions, count_all, tie, scratch, best, neighbors)

    # For each *line*, which is a cell of the prefix's own table:
    order = np.empty(n_complexities, np.int64)  # how many of its codes are above 0
    alone = np.empty(n_complexities, np.int64)  # where its moment is stored
    joined = np.empty(n_complexities, np.int64)  # where its moments with one earlier feature begin
    rank = np.empty(n_complexities, np.int64)  # its number among the full lines, if it is one
    counted = np.empty((0, 0), np.int32)  # full lines x earlier features: the moments that are new
    held = np.empty(size, np.int64)
    work = np.empty((2, len(bits) // 64 + 1), np.uint64)
    compact = np.empty((0, 0), np.uint64)
    spans = np.empty(0, np.int64)
    top = -1
    for _ in range(n_prefixes):
        # 1. At a new top, keep only the rows where its code is not 0. No others are in a full cell.
        if prefix[-1] != top:
            top = prefix[-1]
            compact, spans = _compact_features(first, starts, rows, bits, top)

        # 2. List the lines. Each feature of a site repeats the lines so far, with that feature added.
        # In a joined moment the earlier feature f comes first, adds C(f, 1) = f, and moves each other one up.
        n_lines = n_full = 1
        order[0] = alone[0] = joined[0] = rank[0] = 0
        for site in prefix:
            n_features = first[site + 1] - first[site]
            for code in range(n_features):
                feature = np.uint64(first[site] + code)
                for line in range(n_lines):
                    new = np.uint64((code + 1) * n_lines + line)
                    new_order = np.uint64(order[line] + 1)
                    order[new] = new_order
                    alone[new] = alone[line] + binomials[feature, new_order]
                    joined[new] = joined[line] + binomials[feature, new_order + np.uint64(1)]
                    rank[new] = code * n_full + rank[line]
            n_lines *= n_features + 1
            n_full *= n_features

        # 3. Count each full line with each earlier feature.
        if n_full > len(counted):
            counted = np.empty((n_full, first[-1] + N_COUNTED), np.int32)
        n_earlier = first[prefix[0]]
        for line in range(n_lines):
            alone[line] += order_starts[np.uint64(order[line])]
            joined[line] += order_starts[np.uint64(order[line] + 1)]
            if order[line] == size:
                # The rank's digits are the members' features. The top's remains, and picks the words.
                rest = rank[line]
                for member in range(size - 1):
                    radix = first[prefix[member] + 1] - first[prefix[member]]
                    held[member] = first[prefix[member]] + (rest % radix if radix > 1 else 0)
                    rest = (
                        rest // radix if radix > 1 else rest
                    )  # A division is dear, and binary sites need none.
                _count_intersections(
                    compact, spans[rest], spans[rest + 1], held[:-1], n_earlier, work, counted[rank[line]]
                )
                if store:
                    for feature in range(n_earlier):
                        moments[np.uint64(joined[line] + feature)] = counted[rank[line], feature]

        # 4. Give each earlier site a lane, a run of one alphabet at a time, and fill it with the set's moments.
        site = 0
        while site < prefix[0]:
            fits = n_used < n_lanes and (n_used == 0 or alphabets[site] == alphabets[sets[0, 0]])
            for member in range(size if n_used else 0):
                fits &= alphabets[prefix[member]] == alphabets[sets[0, member + 1]]
            if not fits:
                score_lanes(tables[:n_cells], sets[:n_used], scoring)
                n_used = 0
            run = min(run_ends[site], prefix[0], site + n_lanes - n_used) - site
            n_features = first[site + 1] - first[site]
            n_cells = n_lines * (n_features + 1)
            for lane in range(run):
                sets[np.uint64(n_used + lane), 0] = site + lane
                for member in range(size):
                    sets[np.uint64(n_used + lane), member + 1] = prefix[member]
            for line in range(n_lines):
                cell = np.uint64(line * (n_features + 1))
                moment = moments[np.uint64(alone[line])]
                for lane in range(run):
                    tables[cell, np.uint64(n_used + lane)] = moment
                for code in range(n_features):
                    cell = np.uint64(line * (n_features + 1) + code + 1)
                    start = first[site] + code
                    if order[line] == size:
                        full = np.uint64(rank[line])
                        for lane in range(run):
                            tables[cell, np.uint64(n_used + lane)] = counted[
                                full, np.uint64(start + lane * n_features)
                            ]
                    else:
                        start += joined[line]
                        for lane in range(run):
                            tables[cell, np.uint64(n_used + lane)] = moments[
                                np.uint64(start + lane * n_features)
                            ]
            n_used += run
            site += run

        # 5. The next prefix: raise the first member that can rise, and put those before it back to 1, 2, ...
        # Site 0 is in no prefix, since a set needs a site before them all.
        member = 0
        while member + 1 < size and prefix[member] + 1 == prefix[member + 1]:
            prefix[member] = member + 1
            member += 1
        prefix[member] += 1
    if n_used:
        score_lanes(tables[:n_cells], sets[:n_used], scoring)
    return best, neighbors
