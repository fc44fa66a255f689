"""`dashwatch models`: list, download, install and remove models."""

import argparse
import json
from pathlib import Path

TASK_NAMES = ("road", "detector", "tags", "speed", "activity")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="list the models as JSON")
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="the models in use, with their scores and terms (the default)")
    listing.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
    download = actions.add_parser("download", help="fetch the face and hand models")
    download.add_argument("--wheel", metavar="FILE", type=Path, help="unpack this MediaPipe wheel instead")
    install = actions.add_parser("install", help="check a converted model, and use it from the next start")
    install.add_argument("model", metavar="MODEL.tflite", type=Path)
    install.add_argument("--task", choices=TASK_NAMES, help="default: the one in its manifest")
    install.add_argument("--labels", metavar="A,B,...", type=label_list, default=(), help="its classes, in order")
    remove = actions.add_parser("remove", help="remove an installed model, and so go back to the shipped one")
    remove.add_argument("task", choices=TASK_NAMES)


def run(args: argparse.Namespace) -> int:
    from edge.model_store import ModelStore
    from edge.model_store.listing import describe, models_in_use

    store = ModelStore()
    if args.action == "download":
        store.download_face_models(args.wheel)
        print(f"The face models are in {store.folder}.")
    elif args.action == "install":
        path = store.install(args.model, args.task, args.labels)
        condition = ", with speed_model = true under [road]" if path.stem == "speed" else ""
        print(f"Installed {path}. It is used from the next start{condition}.")
    elif args.action == "remove":
        store.remove(args.task)
        print(f"Removed the {args.task} model from {store.folder}.")
    else:
        import msgspec

        entries = models_in_use(store)
        print(json.dumps(msgspec.to_builtins(entries)) if args.json else describe(entries, store.folder))
        return int(any(entry.path and entry.problem for entry in entries))
    return 0


def label_list(text: str) -> tuple[str, ...]:
    return tuple(" ".join(label.lower().split()) for label in text.replace(";", ",").split(",") if label.strip())
