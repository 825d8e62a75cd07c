"""Chunks of a Parquet file, in constant memory."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa

from .options import TableFile

CHUNK_ROWS = 1 << 17
CHUNK_CELLS = 1 << 21


def parquet_chunks(file: IO[bytes] | str, source: TableFile) -> Iterator[Any]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False) as parquet:
            schema, rows, done = parquet.schema_arrow, parquet.metadata.num_rows, 0
            source.repeated = {name for name in schema.names if schema.names.count(name) > 1}
            source.rows = rows
            if not rows:
                yield schema.remove_metadata().empty_table()
            size = max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(1, len(schema))))
            for batch in parquet.iter_batches(size, use_threads=False):
                done += len(batch)
                source.done = done / rows
                yield pa.Table.from_batches([batch]).replace_schema_metadata()
    except (pa.ArrowInvalid, OSError) as error:
        raise ValueError(f"{source.name} is a damaged Parquet file: {error}") from None
