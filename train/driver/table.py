"""Label tables, as data sets ship them and as spreadsheets save them."""

import csv
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from edge.errors import UserError

Columns = Mapping[str, Callable[[str], Any]]


def read_table(path: Path, columns: Columns) -> list[dict[str, Any]]:
    """The named columns of each row, converted. The header may have a title above it."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeError as error:
        raise UserError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    for first, line in enumerate(lines[:20]):
        for delimiter in ",;\t|":
            names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter), [])]
            if set(columns) <= set(names):
                rows = enumerate(csv.reader(lines[first + 1 :], delimiter=delimiter, skipinitialspace=True), first + 2)
                filled = [(number, row) for number, row in rows if "".join(row).strip()]
                if not filled:
                    raise UserError(f"{path} has no rows")
                return [
                    _converted(dict(zip(names, row, strict=False)), columns, f"{path}, line {n}") for n, row in filled
                ]
    raise UserError(f"{path} needs a header with the columns {', '.join(columns)}")


def _converted(cells: dict[str, str], columns: Columns, place: str) -> dict[str, Any]:
    row = {}
    for name, convert in columns.items():
        cell = cells.get(name, "").strip()
        if not cell:
            raise UserError(f"{place} has no {name}")
        try:
            row[name] = convert(cell)
        except ValueError as error:
            raise UserError(f"{place}: {name} cannot be {cell!r}") from error
    return row


def number(cell: str) -> float:
    value = float(cell.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(cell)
    return value


def one_of(*words: str) -> Callable[[str], str]:
    return lambda cell: words[words.index(cell.lower())]
