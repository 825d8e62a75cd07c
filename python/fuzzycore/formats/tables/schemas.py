"""One set of columns for files that spell, order or type theirs differently."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from .cells import as_text, normalised


def column_keys(names: list[str]) -> list[tuple[str, str, int]]:
    """A name is matched loosely, unless that would make two columns of one file the same."""
    alike, seen, keys = Counter(map(normalised, names)), Counter[str](), []
    for name in names:
        keys.append((normalised(name), name if alike[normalised(name)] > 1 else "", seen[name]))
        seen[name] += 1
    return keys


def common_schema(schemas: Iterable[Any]) -> Any:
    """Every column, as it is first spelled. One that differs in type between files is text."""
    fields: dict[Any, Any] = {}
    for schema in schemas:
        for key, field in zip(column_keys(schema.names), schema, strict=True):
            first = fields.setdefault(key, field)
            fields[key] = pa.field(first.name, _common_type(first.type, field.type))
    names = [field.name for field in fields.values()]
    return pa.schema(
        field.with_name(f"{field.name} ({count + 1})") if count else field
        for field, (_, _, count) in zip(fields.values(), column_keys(names), strict=True)
    ).with_metadata({repr(key): str(at) for at, key in enumerate(fields)})


def _common_type(first: Any, second: Any) -> Any:
    try:
        both = [pa.schema([("", kind)]) for kind in (first, second)]
        return pa.unify_schemas(both, promote_options="permissive").field(0).type
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return pa.string()


def conformed(cells: Any, schema: Any) -> Any:
    """`cells` with the columns of a `common_schema`; those that it lacks are null."""
    columns = [pa.nulls(len(cells), field.type) for field in schema]
    places = schema.metadata
    for key, column in zip(column_keys(cells.column_names), cells.columns, strict=True):
        at = int(places[repr(key).encode()])
        kind = schema.field(at).type
        if column.type != kind:
            column = as_text(column) if kind == pa.string() else column.cast(kind)
        columns[at] = column
    return pa.Table.from_arrays(columns, schema=schema.remove_metadata())
