"""Time penselect beside each peer that is installed, on one thread unless stated, and compare the answers.

Usage: python benchmarks/speed/run.py [--seed 0] [GROUP ...]

"columns" and "genome" take about a quarter of an hour each.
R peers need Rscript on the path. The groups on public data need PENSELECT_DATA.
"""

import argparse

import fields
import general
import growth
import numpy as np
import reading
import real
import regression
from threadpoolctl import threadpool_limits

GROUPS = {
    group.__name__: group
    for group in (
        *(fields.likelihood, fields.paper_size, fields.default_graph, fields.mixed_graph, fields.directed),
        *(regression.subsets, regression.bic, regression.proofs, regression.no_proof, regression.lasso),
        *(general.slope, general.threads, general.commands),
        *(real.dense, real.comparison, real.wide_factors, real.interfaces, real.pictures),
        *(real.columns, real.genome, growth.growth),
        reading.reading,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=", ".join(GROUPS))
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Job | Seconds | Peer | Its seconds | Ratio | Target | Answers |\n|---|---|---|---|---|---|---|")
    with threadpool_limits(1):
        for name in options.groups or GROUPS:
            GROUPS[name](np.random.default_rng(options.seed))
