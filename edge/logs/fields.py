"""The ways in which a result's field is stored in a field of log.capnp."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import astuple


class Field(NamedTuple):
    stored_as: str
    store: Callable[[Any], Any]
    load: Callable[[Any], Any]


def fixed(stored_as: str, per_unit: int, bits: int = 16, unknown: float | None = None) -> Field:
    """A measurement as an integer. Values out of range stop at its end; None and NaN come back as `unknown`."""
    limit = 2 ** (bits - 1) - 1
    none = -limit - 1
    lowest, highest, scale = float(-limit), float(limit), float(per_unit)

    def store(value: float | None) -> int:
        if value is None:
            return none
        value *= scale
        if lowest < value < highest:
            return round(value)
        return none if math.isnan(value) else limit if value > 0 else -limit

    return Field(stored_as, store, lambda stored: unknown if stored == none else stored / scale)


def required(stored_as: str, per_unit: int, bits: int = 16) -> Field:
    return fixed(stored_as, per_unit, bits, unknown=math.nan)


def plain(stored_as: str, kind: type) -> Field:
    """`kind` turns numpy's scalars, which pycapnp refuses, into Python's."""
    return Field(stored_as, kind, kind)


def text(stored_as: str) -> Field:
    """Free text may quote a file name that is not Unicode."""
    return Field(stored_as, lambda value: value.encode(errors="replace").decode(), str)


def maybe(stored_as: str) -> Field:
    return Field(
        stored_as, lambda value: 0 if value is None else 2 if value else 1, lambda e: (None, False, True)[e.raw]
    )


def texts(stored_as: str) -> Field:
    return Field(stored_as, list, tuple)


def numbers(number: Field) -> Field:
    return Field(
        number.stored_as,
        lambda values: [] if values is None else list(map(number.store, values)),
        lambda stored: tuple(map(number.load, stored)) or None,
    )


def rows(number: Field, width: int) -> Field:
    """Points or boxes, in one flat list."""
    return Field(
        number.stored_as,
        lambda values: [] if values is None else list(map(number.store, chain.from_iterable(values))),
        lambda stored: tuple(zip(*[map(number.load, stored)] * width, strict=True)) or None,
    )


def named(number: Field, empty: Callable[[], Any]) -> Field:
    return Field(
        number.stored_as,
        lambda values: {"names": list(values), "values": list(map(number.store, values.values()))} if values else {},
        lambda stored: dict(zip(stored.names, map(number.load, stored.values), strict=True)) or empty(),
    )


class Layout:
    """How one result type is stored: a Field for each of its fields."""

    def __init__(self, kind: type[Struct], /, **fields: Field) -> None:
        self.kind = kind
        self.fields = [fields[name] for name in kind.__struct_fields__]

    def store(self, value: Any) -> dict[str, Any]:
        pairs = zip(self.fields, astuple(value), strict=True)
        return {name: store(member) for (name, store, _), member in pairs if member is not None}

    def load(self, stored: Any) -> Any:
        return self.kind(*[load(getattr(stored, name)) for name, _, load in self.fields])

    def loader_without(self, *left_out: str) -> Callable[[Any], Any]:
        names = self.kind.__struct_fields__
        wanted = [(own, *field) for own, field in zip(names, self.fields, strict=True) if own not in left_out]
        return lambda stored: self.kind(**{own: load(getattr(stored, name)) for own, name, _, load in wanted})


class Columns:
    """How a list of one type is stored: a list for each of its fields. `box` fills its list by itself."""

    def __init__(self, kind: type[Struct], /, **fields: Field) -> None:
        self.kind = kind
        self.fields = [(name == "box", *fields[name]) for name in kind.__struct_fields__]

    def store(self, values: Sequence[Any]) -> dict[str, Any]:
        columns = zip(self.fields, zip(*map(astuple, values), strict=True), strict=False)
        return {
            name: store(column) if whole else list(map(store, column)) for (whole, name, store, _), column in columns
        }

    def load(self, stored: Any) -> tuple[Any, ...]:
        if not len(stored.id):
            return ()
        columns: list[Iterable[Any]] = []
        for whole, name, _, load in self.fields:
            column = getattr(stored, name)
            # A list that was added after the log was written is empty.
            columns.append(load(column) if whole else map(load, column) if len(column) else repeat(None))
        return tuple(map(self.kind, *columns))

    def load_row(self, stored: Any, row: int) -> Any:
        members = []
        for whole, name, _, load in self.fields:
            column = getattr(stored, name)
            if whole:
                members += load([column[4 * row + side] for side in range(4)])
            else:
                members.append(load(column[row]) if len(column) else None)
        return self.kind(*members)
