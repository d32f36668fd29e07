"""Damaged files give our own errors or a result, never another exception, a hang or a flood of memory."""

import gzip
import io
import os
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penselect import InputError, interaction_graph, load_result, read_epochs, read_spikes, read_table
from penselect.io.tables import files as table_files

TABLE = b'Title\n\nname;dose;count\n;mg;\n"Zo\xc3\xa9";0,5;1.846\nNone;-1,25;950\nAl;;12\nTotal;-0,75;2808\n'
PIECES = [
    b"",
    b"\n",
    b"\r",
    b";",
    b",",
    b'"',
    b"\t",
    b" ",
    b"\0",
    b"\xff",
    b"-",
    b"e999",
    b"inf",
    b"nan",
    b"9" * 25,
    b"(",
    b"[]",
    b"null",
]


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


NEUROSCOPE = {
    "s.res.1": b"10\n20\n30\n",
    "s.clu.1": b"3\n2\n3\n2\n",
    "s.xml": b"<p><acquisitionSystem><samplingRate>100</samplingRate></acquisitionSystem></p>",
}
PHY = {
    "spike_times.npy": saved(lambda file: np.save(file, [10, 20, 30])),
    "spike_clusters.npy": saved(lambda file: np.save(file, [0, 1, 0])),
    "params.py": b"sample_rate = 100.\n",
    "cluster_group.tsv": b"cluster_id\tgroup\n0\tgood\n1\tnoise\n",
}
CASES = {
    "csv": (read_table, {"t.csv": TABLE}),
    "matrix": (read_table, {"t.txt": b"0 1 1\n1 0 1\n0 0 0\n1 1 0\n"}),
    "gzip": (read_table, {"t.csv.gz": gzip.compress(TABLE, mtime=0)}),
    "xlsx": (read_table, {"t.xlsx": saved(lambda file: pd.DataFrame({"a": [1, 2]}).to_excel(file))}),
    "epochs": (read_epochs, {"e.csv": b"start,end,state\n0,1,run\n1,2.5,rest\n"}),
    "spike table": (read_spikes, {"s.csv": b"time,unit,shank\n0.5,1,1\n0.75,2,1\n1.5,1,2\n"}),
    "npz": (read_spikes, {"s.npz": saved(lambda file: np.savez(file, times=[0.5, 1], units=[1, 2]))}),
    "parquet": (read_table, {"t.parquet": saved(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}).to_parquet)}),
    "trials": (
        read_spikes,
        {"s.csv": b"trial,channel,unit,time\n1,1,1,0.5\n1,2,1,0.9\n2,1,1,0.4\n2,1,2,1\n"},
    ),
    "ibl": (
        read_spikes,
        {"spikes.times.npy": PHY["spike_times.npy"], "spikes.clusters.npy": PHY["spike_clusters.npy"]},
    ),
    "neuroscope": (read_spikes, NEUROSCOPE),
    "phy": (read_spikes, PHY),
    "regression": (
        load_result,
        {"r.json": (Path(__file__).parent / "report/format_1/subset.json").read_bytes()},
    ),
    "result": (load_result, {"r.json": (Path(__file__).parent / "report/format_1/graph.json").read_bytes()}),
}


@pytest.mark.parametrize("case", CASES)
def test_damaged_files(tmp_path, case):
    (reader, files), rng, refused = (
        CASES[case],
        np.random.default_rng(int(os.environ.get("PENSELECT_FUZZ_SEED", 0))),
        0,
    )
    tracemalloc.start()
    for _ in range(int(os.environ.get("PENSELECT_FUZZ_RUNS", 150))):
        victim = rng.choice(list(files))
        for name, content in files.items():
            for _ in range(rng.integers(1, 5) * (name == victim)):
                start = rng.integers(len(content) + 1)
                content = (
                    content[:start]
                    + PIECES[rng.integers(len(PIECES))]
                    + content[start + rng.choice([0, 1, 1, 4, 40]) :]
                )
            (tmp_path / name).write_bytes(content)
        began = time.process_time()
        try:
            reader(tmp_path / victim if len(files) == 1 else tmp_path)
        except InputError:
            refused += 1
        assert time.process_time() - began < 10
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused
    assert peak < 300 * 2**20


@pytest.mark.parametrize("separator", ",; \t")
def test_too_many_cells_are_refused_from_the_first_block(tmp_path, monkeypatch, separator):
    monkeypatch.setattr(table_files, "MAX_CELLS", 3_000_000)
    (tmp_path / "t.txt").write_bytes(f"0{separator}1\n1{separator}0\n".encode() * 2**21 + b"\0")
    with pytest.raises(InputError, match=r"about 8,38.,... cells, and the limit is 3,000,000"):
        read_table(tmp_path / "t.txt")


def test_limits_refuse_before_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "MAX_BYTES", 2**22)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0,1\n" * 2**23))
    (tmp_path / "t.csv").write_bytes(b"\0" * 2**23)
    for name in ("t.csv.gz", "t.csv"):
        with pytest.raises(InputError, match="4 MB once decompressed"):
            read_table(tmp_path / name)
    pd.DataFrame(np.eye(2)).to_excel(tmp_path / "t.xlsx", startrow=900_000, startcol=300)
    with pytest.raises(InputError, match="cells, and the limit is 50,000,000"):
        read_table(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="transpose"):
        interaction_graph(np.eye(3, 30_001, dtype=bool))
