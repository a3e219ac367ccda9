"""Arrow columns into Polars and back, with the type that they came with.

Polars has one type where Arrow has several, and none for some, so the Arrow field is remembered.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl
import pyarrow as pa

from tabwitness.errors import InputError
from tabwitness.io.slots import slot
from tabwitness.io.stored import Kind, as_text, is_stored, stored_column
from tabwitness.phrasing import quoted

_POLARS_DIGITS = 38


@dataclass(frozen=True)
class ArrowColumn:
    field: pa.Field
    dtype: pl.DataType  # what it travels as
    categories: pa.Array | None = None  # in their own order, which Polars does not keep

    @property
    def has_offset(self) -> bool:
        return _has_offset(self.field.type) and self.field.type.tz != "+00:00"

    def restored(self, column: pl.Series) -> pa.Array:
        kind = self.field.type
        cells = (as_text(column) if is_stored(column.dtype) else column).rechunk().to_arrow()
        if frequency := _frequency(self.field):
            from pandas import PeriodIndex

            periods = PeriodIndex(cells.to_pylist(), freq=frequency)
            cells = pa.array(periods.asi8, mask=periods.isna())
        if not pa.types.is_dictionary(kind):
            return _as_type(cells, kind)
        import pyarrow.compute as pc

        cells = cells.cast(kind.value_type)
        known = [] if self.categories is None else [self.categories]
        categories = pc.unique(pa.concat_arrays([*known, pc.unique(cells).drop_null()]))
        codes = pc.index_in(cells, categories).cast(kind.index_type)
        return pa.DictionaryArray.from_arrays(codes, categories, ordered=kind.ordered)


@dataclass(frozen=True)
class ArrowSchema:
    columns: Mapping[int | str, ArrowColumn]  # by position, until they are `named`
    metadata: Mapping[bytes, bytes] = field(default_factory=dict)

    @classmethod
    def of(cls, table: pa.Table) -> "ArrowSchema":
        """A few rows are enough."""
        dtypes = from_arrow(table.slice(0, 0)).dtypes
        columns: dict[int | str, ArrowColumn] = {}
        for at, (own, cells) in enumerate(zip(table.schema, table.columns, strict=True)):
            coded = pa.types.is_dictionary(own.type) and cells.num_chunks
            columns[at] = ArrowColumn(own, dtypes[at], cells.chunk(0).dictionary if coded else None)
        return cls(columns, table.schema.metadata or {})

    def named(self, names: Sequence[int | str]) -> "ArrowSchema":
        return ArrowSchema(
            {names[int(at)]: column for at, column in self.columns.items()}, self.metadata
        )


def from_arrow(table: pa.Table) -> pl.DataFrame:
    """With its columns named by `slot`."""
    fields, columns = [], []
    for at, (own, cells) in enumerate(zip(table.schema, table.columns, strict=True)):
        if _frequency(own):
            own, cells = pa.field(own.name, pa.string()), _periods_as_text(cells, own)
        kind = _carrier(own.type, own.name)
        # Polars finds an Enum's levels in the field's metadata.
        metadata = None if isinstance(own.type, pa.BaseExtensionType) else own.metadata
        fields.append(pa.field(slot(at), kind, metadata=metadata))
        columns.append(cells if kind == own.type else _as_type(cells.combine_chunks(), kind))
    frame = pl.DataFrame(pa.Table.from_arrays(columns, schema=pa.schema(fields)))
    for at, own in enumerate(table.schema):
        if pa.types.is_decimal(own.type) and own.type.precision > _POLARS_DIGITS:
            numbers = pl.repeat(Kind.NUMBER.value, frame.height, eager=True)
            frame.replace_column(at, stored_column(frame.to_series(at), numbers))
    return frame


def _as_type(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    if _is_list_view(cells.type) or _is_list_view(kind):  # Arrow has no cast for these
        return pa.array(cells.to_pylist(), kind)
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = cells.storage
    return cells.cast(kind)


def _has_offset(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) and (kind.tz or "").startswith(("+", "-")))


def _frequency(own: pa.Field) -> str | None:
    """Of pandas' periods, which Arrow holds as counts from 1970."""
    if getattr(own.type, "extension_name", None) == "pandas.period":
        return str(own.type.freq)
    metadata = own.metadata or {}
    if metadata.get(b"ARROW:extension:name") != b"pandas.period":
        return None
    return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])


def _periods_as_text(cells: pa.ChunkedArray, own: pa.Field) -> pa.Array:
    import pyarrow.compute as pc

    try:
        from pandas import PeriodIndex
    except ImportError:
        raise InputError(
            f"{quoted(own.name)} holds pandas periods. Install pandas to read it."
        ) from None
    counts = _as_type(cells.combine_chunks(), pa.int64())
    periods = PeriodIndex.from_ordinals(counts.fill_null(0).to_numpy(), freq=_frequency(own))
    return pc.if_else(counts.is_valid(), pa.array(list(map(str, periods)), pa.string()), None)


def _is_list_view(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind))


def _carrier(kind: pa.DataType, name: str) -> pa.DataType:
    """The nearest type that Polars reads, and that holds every value."""

    def inner(own: pa.Field) -> pa.Field:
        return own.with_type(_carrier(own.type, name))

    if isinstance(kind, pa.BaseExtensionType):
        return _carrier(kind.storage_type, name)
    if _has_offset(kind):
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_decimal(kind):
        fits = kind.precision <= _POLARS_DIGITS and kind.scale >= 0
        return pa.decimal128(kind.precision, kind.scale) if fits else pa.string()
    if pa.types.is_dictionary(kind):
        text = pa.types.is_string(kind.value_type) or pa.types.is_large_string(kind.value_type)
        return kind if text else _carrier(kind.value_type, name)
    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), kind.list_size)
    if pa.types.is_list(kind):
        return pa.list_(inner(kind.value_field))
    if pa.types.is_large_list(kind) or _is_list_view(kind):
        return pa.large_list(inner(kind.value_field))
    if pa.types.is_nested(kind) or pa.types.is_interval(kind):
        raise InputError(
            f"{quoted(name)} has the unsupported Arrow type {kind}. Cast or drop that column."
        )
    return kind
