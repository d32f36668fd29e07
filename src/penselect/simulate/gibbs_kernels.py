"""The Gibbs sampler."""

import math

import numpy as np

from penselect._utils.jit import kernel
from penselect._utils.types import Float64Array, Int64Array


@kernel
def run_gibbs_sweeps(
    state: Int64Array,
    cells: Int64Array,
    first: Int64Array,
    links: Int64Array,
    potentials: Float64Array,
    levels: int,
    uniforms: Float64Array,
    out: Int64Array,
) -> None:
    """Redraw every site once per line of ``uniforms``, and copy the state to ``out`` at even steps.

    Parameters
    ----------
    state : (sites,)
        Each site's level, which is changed in place.
    cells : (terms,)
        Each term's current place in ``potentials``, kept in done with the state.
    first : (sites + 1,)
        Where each site's ``links`` begin.
    links : (links, 2)
        A term of the site, and how far one of the site's levels moves that term's place.
    potentials : (any,)
        The terms' tables, flattened one after another.
    levels : int
    uniforms : (sweeps, sites)
    out : (rows, sites)
        May have no rows, to burn in.
    """
    weights = np.empty(levels)
    every = len(uniforms) // max(len(out), 1)
    for done in range(len(uniforms)):
        for site in range(len(state)):
            top = -np.inf
            total = 0.0
            for level in range(levels):
                energy = 0.0
                for link in range(first[site], first[site + 1]):
                    energy += potentials[cells[links[link, 0]] + (level - state[site]) * links[link, 1]]
                weights[level] = energy
                top = max(top, energy)
            for level in range(levels):
                total += math.exp(weights[level] - top)
                weights[level] = total
            new = 0
            while new < levels - 1 and weights[new] < uniforms[done, site] * total:
                new += 1
            for link in range(first[site], first[site + 1]):
                cells[links[link, 0]] += (new - state[site]) * links[link, 1]
            state[site] = new
        if len(out) and (done + 1) % every == 0:
            for site in range(len(state)):
                out[done // every, site] = state[site]
