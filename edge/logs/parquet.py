"""The Parquet export. Every drive gets the same schema, so that a fleet's files can be queried as one table."""

from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec.structs import astuple

from edge.logs.reader import Drive
from edge.logs.table import COLUMNS, rows
from edge.results import Alert, RoadObject

ROWS_A_GROUP = 4096
_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string(), bool: pa.bool_()}
_OBJECT_TYPES = {
    "id": pa.int64(), "label": pa.string(), "box": pa.list_(pa.float64()), "in_path": pa.bool_(), "lead": pa.bool_(),
}  # fmt: skip
_OBJECT = pa.struct([(name, _OBJECT_TYPES.get(name, pa.float64())) for name in RoadObject.__struct_fields__])
_ALERT = pa.struct(list(zip(Alert.__struct_fields__, (pa.string(), pa.int64(), pa.string(), pa.bool_()), strict=True)))
SCHEMA = pa.schema(
    [
        ("drive", pa.string()),
        ("started", pa.timestamp("ms", "UTC")),
        *((name, _TYPES[kind]) for name, kind in COLUMNS.items()),
        ("objects", pa.list_(_OBJECT)),
        ("alerts", pa.list_(_ALERT)),
    ]
)


def write_parquet(drive: Drive, out: BinaryIO) -> None:
    started_ms = round(drive.header.started_unix_s * 1000) if drive.header else None
    table = (
        (
            drive.name,
            started_ms,
            *cells,
            list(map(astuple, moment.objects.objects)) if moment.objects else None,
            list(map(astuple, moment.alerts)),
        )
        for moment, cells in rows(drive, brief=False)
    )
    with pq.ParquetWriter(out, SCHEMA, compression="zstd") as writer:
        while group := list(islice(table, ROWS_A_GROUP)):
            columns = zip(zip(*group, strict=True), SCHEMA.types, strict=True)
            writer.write_batch(pa.record_batch([pa.array(column, kind) for column, kind in columns], schema=SCHEMA))
