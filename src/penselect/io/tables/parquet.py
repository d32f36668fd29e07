"""Parquet files, and folders of them."""

import io
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import dataset, parquet

from penselect.errors import InputError
from penselect.io.tables.files import check_cells, read_bytes


def read_parquet(path: str | Path) -> pd.DataFrame:
    """Read a file, or a folder as Spark, Dask and Arrow write one. Its ``name=value`` subfolders are a column."""
    try:
        if Path(path).is_dir():
            return _read_directory(Path(path))
        file = parquet.ParquetFile(io.BytesIO(read_bytes(path)))
        check_cells(file.metadata.num_rows * file.metadata.num_columns, path)
        return _restore_index_columns(file.read().to_pandas())
    except InputError:
        raise
    except (pa.ArrowException, ValueError, KeyError, OSError) as error:  # KeyError: damaged pandas metadata
        raise InputError(f"{path} is not readable as Parquet: {error}") from error


def _read_directory(folder: Path) -> pd.DataFrame:
    parts = sorted(dataset.dataset(folder, schema=pa.schema([])).files, key=_make_natural_sort_key)
    if not parts:
        raise InputError(f"{folder} is a folder with no Parquet file. Name a file.")
    options = {"partitioning": "hive", "partition_base_dir": folder.as_posix()}
    # Arrow would take the first part's columns for those of all.
    schemas = [dataset.dataset(parts, **options).schema, *map(parquet.read_schema, parts)]
    whole = dataset.dataset(parts, schema=pa.unify_schemas(schemas, promote_options="permissive"), **options)
    check_cells(whole.count_rows() * len(whole.schema), folder)
    return _restore_index_columns(whole.to_table().to_pandas()).reset_index(drop=True)


def _restore_index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Make columns of the named levels of a pandas index. Dask names an unnamed one ``__null_dask_index__``."""
    names = [
        name
        for name in frame.index.names
        if name is not None and name not in frame.columns and not str(name).startswith("__")
    ]
    return frame.reset_index(names) if names else frame


def _make_natural_sort_key(name: str) -> list[str | int]:
    """So that part.10 follows part.9, and rows keep their order."""
    return [int(piece) if index % 2 else piece for index, piece in enumerate(re.split(r"(\d+)", name))]
