"""From parsed tables to sections, key by key, so that each fault is named and the other keys stand."""

import difflib
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from edge.config.section import Section

S = TypeVar("S", bound=Section)


def checked(table: dict[str, Any], section: type[S], prefix: str = "") -> tuple[S, list[str]]:
    fields = {field.name: field.type for field in msgspec.structs.fields(section)}
    values: dict[str, Any] = {}
    problems: list[str] = []
    for written, value in table.items():
        key = written.strip().lower().replace("-", "_")
        if key not in fields:
            problems.append(f"unknown key {prefix}{written}: {_hint(key, section)}")
            continue
        if key in values:
            problems.append(f"{prefix}{key} is given twice")
            continue
        kind = inspect.type_info(fields[key])
        if isinstance(kind, inspect.StructType) and isinstance(value, dict):
            values[key], inner = checked(value, fields[key], f"{prefix}{key}.")
            problems += inner
            continue
        is_word = isinstance(value, str) and isinstance(kind, inspect.LiteralType)
        try:
            values[key] = msgspec.convert(value.strip().lower() if is_word else value, fields[key], strict=False)
        except msgspec.ValidationError:
            # These messages are logged, and a mistyped token is nearly the real one.
            shown = "not usable" if key == "token" else f"{value!r:.60}"
            problems.append(f"{prefix}{key} is {shown}, but must be {allowed(kind)}")
    try:
        return section(**values), problems
    except ValueError as error:
        return section(), [*problems, f"{prefix.rstrip('.')}: {error}"]


def allowed(kind: inspect.Type) -> str:
    match kind:
        case inspect.UnionType(types=options):
            return " or ".join(allowed(option) for option in options if not isinstance(option, inspect.NoneType))
        case inspect.LiteralType(values=words):
            return "one of " + ", ".join(f'"{word}"' for word in words)
        case inspect.IntType() | inspect.FloatType():
            noun = "a whole number" if isinstance(kind, inspect.IntType) else "a number"
            if kind.ge is None or kind.le is None:
                return noun
            return f"{kind.ge}" if kind.ge == kind.le else f"{noun} from {kind.ge} to {kind.le}"
        case inspect.VarTupleType(item_type=item):
            return f"a list, each {allowed(item)}"
        case inspect.StrType(pattern=str(pattern)):
            return f"text that matches {pattern}"
        case inspect.BoolType():
            return "true or false"
        case inspect.StructType():
            return "a table"
    return "text in quotes"


def _hint(key: str, section: type[Section]) -> str:
    for field in msgspec.structs.fields(section):
        if key in getattr(field.type, "__struct_fields__", ()):
            return f"it belongs in a table such as [{field.name}]"
    known = section.__struct_fields__
    close = difflib.get_close_matches(key, known, n=1, cutoff=0.5)
    return f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
