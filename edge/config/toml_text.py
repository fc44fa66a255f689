"""Between a TOML file and plain tables."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_BYTES = 100_000


def was_written(path: Path) -> bool:
    """Notepad adds .txt, and Explorer hides it. On the SD-card image the path is a link to the boot partition."""
    return os.path.exists(path) or os.path.exists(f"{os.path.realpath(path)}.txt")


def read_tables(path: Path) -> tuple[dict[str, Any], list[str]]:
    """What could be read, and why the rest could not."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        misnamed = isinstance(error, FileNotFoundError) and was_written(path)
        return {}, [f"no such file; rename {path.name}.txt to {path.name}" if misnamed else f"{error.strerror}"]
    if len(content) > MAX_BYTES:
        return {}, [f"over {MAX_BYTES // 1000} kB, so not a configuration"]
    try:
        return tomllib.loads(content.decode("utf-8-sig")), []
    except UnicodeDecodeError:
        problem = "not UTF-8 text; in Notepad, choose Save As and the encoding UTF-8"
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        problem = f'{error}; lines look like [road], height_m = 1.3, upside_down = true or source = "auto"'
    return _sound_lines(content.decode("utf-8-sig", "replace")), [problem]


def _sound_lines(text: str) -> dict[str, Any]:
    """Each line is read alone under its header, so that keys under a broken header fall into no other table."""
    tables: dict[str, Any] = {}
    header = ""
    for line in text.splitlines():
        if line.lstrip().startswith("["):
            header = line
        else:
            with suppress(tomllib.TOMLDecodeError, RecursionError):
                _merge(tables, tomllib.loads(f"{header}\n{line}"))
    return tables


def _merge(tables: dict[str, Any], more: dict[str, Any]) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(tables.get(key), dict):
            _merge(tables[key], value)
        else:
            tables.setdefault(key, value)


def toml_text(table: dict[str, Any], prefix: str = "") -> str:
    """TOML has no null, so unset keys are left out. It spells other values as JSON does, but escapes DEL."""
    keys = [
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n".replace("\x7f", r"\u007f")
        for key, value in table.items()
        if value is not None and not isinstance(value, dict)
    ]
    tables = [
        f"\n[{prefix}{key}]\n{toml_text(value, f'{prefix}{key}.')}"
        for key, value in table.items()
        if isinstance(value, dict)
    ]
    return "".join(keys + tables)
