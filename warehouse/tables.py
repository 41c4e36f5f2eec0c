"""Frames as Arrow tables with stated types, so that an empty or all-null column keeps its type in SQL."""

from collections.abc import Mapping

import pandas as pd
import pyarrow as pa

TEXT, NUMBER, INTEGER, BOOLEAN = pa.string(), pa.float64(), pa.int64(), pa.bool_()

Schema = Mapping[str, pa.DataType]


def typed(frame: pd.DataFrame, schema: Schema) -> pa.Table:
    """The columns of `schema`, in its order. NaN, and any column that the frame lacks, become null."""
    return pa.table(
        {
            name: pa.array(frame[name], kind, from_pandas=True)
            if name in frame and frame[name].notna().any()
            else pa.nulls(len(frame), kind)
            for name, kind in schema.items()
        }
    )
