"""What `dashwatch models` shows."""

import textwrap
from pathlib import Path

from msgspec import Struct

from edge.model_store.face_models import FACE_MODELS
from edge.model_store.store import SHIPPED, ModelStore
from edge.model_store.tasks import TASKS
from edge.perception.manifest import Manifest, read_manifest

WITHOUT_A_MODEL = {
    "detector": "the road model finds the objects",
    "tags": "the road model gives the tags",
    "speed": "speed comes from geometry alone",
    "activity": "activities are not classified; `dashwatch train distraction` makes a model",
}
WIDTH = 100


class Entry(Struct, frozen=True):
    name: str
    path: str | None
    manifest: Manifest | None
    problem: str | None


def models_in_use(store: ModelStore) -> list[Entry]:
    problems, entries = store.problems(), []
    for name in (*TASKS, *FACE_MODELS):
        path = store.find(name)
        manifest = read_manifest(path) if path and name not in problems else None
        entries.append(Entry(name, str(path) if path else None, manifest, problems.get(name)))
    return entries


def describe(entries: list[Entry], folder: Path) -> str:
    lines = [f"Models folder: {folder}", ""]
    for entry in entries:
        if entry.name in TASKS:
            lines += _block(entry.name, _task_lines(entry))
    return "\n".join(lines + _block("face", _face_lines([entry for entry in entries if entry.name in FACE_MODELS])))


def _task_lines(entry: Entry) -> list[str]:
    if entry.problem:
        return [f"REFUSED: {entry.problem}"]
    if not (entry.path and entry.manifest):
        return [f"none: {WITHOUT_A_MODEL[entry.name]}"]
    path, manifest = Path(entry.path), entry.manifest
    origin, shape = "shipped" if path.parent == SHIPPED else "installed", "x".join(map(str, manifest.input.shape[1:]))
    scores = ", ".join(f"{name} {score:g}" for name, score in manifest.scores.items())
    return [
        f"{origin}, {manifest.quantization}, {path.stat().st_size / 1e6:.1f} MB, input {shape}, {manifest.sha256[:12]}",
        f"scores: {scores or 'not stated'}",
        f"trained on: {manifest.training_data or 'not stated'}",
        f"terms: {manifest.terms or 'not stated'}",
    ]


def _face_lines(entries: list[Entry]) -> list[str]:
    if problems := dict.fromkeys(entry.problem for entry in entries if entry.problem):
        return list(problems)
    terms = {entry.manifest.terms for entry in entries if entry.manifest}
    return [", ".join(entry.name for entry in entries), f"terms: {', '.join(terms)}"]


def _block(title: str, texts: list[str]) -> list[str]:
    # A manifest's words come from whoever made the model, and must not steer the terminal.
    plain = ("".join(letter if letter.isprintable() else " " for letter in text) for text in texts)
    lines = [
        line
        for text in plain
        for line in textwrap.wrap(text, WIDTH, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    ]
    return [f"{title if number == 0 else '':10}{line}" for number, line in enumerate(lines)]
