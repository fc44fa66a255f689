"""From the words of `dashwatch convert` to a conversion and its printed report."""

from argparse import Namespace
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from convert.comparison import OutputKind
from convert.conversion import ConversionFailed, Options, check_destination, convert
from convert.report import Report
from convert.samples import FEWEST, as_pixels, open_array, read_samples
from convert.sources import Source, Wanted
from convert.sources.load import load_source
from convert.sources.tflite import bytes_per_sample, input_shape
from dashwatch.conversion_truth import class_folders, metric_from
from edge.errors import UserError
from edge.model_store.tasks import ACTIVITIES
from edge.perception.manifest import InputSpec

USUAL_SAMPLES = 256
SAMPLE_BYTES = 500_000_000
OUTPUTS_OF_TASK: dict[str, OutputKind] = {
    "activity": "classes",
    "tags": "tags",
    "detector": "values",
    "speed": "values",
}


def convert_file(args: Namespace) -> None:
    _check_paths(args)
    source = load_source(args.model, args.weights, _wanted(args))
    spec = _input_spec(args, source)
    most = args.max_samples or min(USUAL_SAMPLES, SAMPLE_BYTES // bytes_per_sample(source))
    samples = read_samples(args.samples, spec, max(FEWEST, most))
    labels = args.labels or (ACTIVITIES if args.task == "activity" else class_folders(args))
    metric, kind = None, args.outputs or OUTPUTS_OF_TASK.get(args.task)
    if args.truth:
        metric, kind = metric_from(args, samples, labels, kind)
    options = Options(
        precision=args.precision,
        rescue=not args.no_rescue,
        max_error=args.max_error,
        min_agreement=args.min_agreement,
        metric=metric,
        output_kind=kind,
        task=args.task or "",
        labels=labels,
        training_data=args.training_data,
        terms=args.terms,
    )
    calibration, held_out = ([sample.values for sample in half] for half in (samples.calibration, samples.held_out))
    notes = (*samples.notes, _feeding(spec))
    if not args.weights and not Path(args.model).exists():
        notes += (f"No --weights were given, so the weights are whatever {args.model} put in.",)
    try:
        report = convert(source, args.out, spec, calibration, held_out, options)
    except ConversionFailed as failure:
        _show(failure.report, notes, args.json)
        raise
    _show(report, (*notes, f"Wrote {args.out} and its manifest."), args.json)


def _check_paths(args: Namespace) -> None:
    """Before the frameworks take their many seconds to start."""
    check_destination(args.out)
    for path in filter(None, (args.samples, args.weights, args.truth)):
        if not path.exists():
            raise UserError(f"{path} does not exist")
    if args.out.exists() and Path(args.model).exists() and args.out.samefile(args.model):
        raise UserError(f"{args.out} is the model itself, which would be lost: choose another name")


def _wanted(args: Namespace) -> Wanted:
    array = open_array(args.samples) if args.samples.suffix.lower() == ".npy" and not args.size else None
    shape = array.shape[1:] if array is not None else None
    if shape and len(shape) == 3 and shape[2] in (1, 3):
        return Wanted((shape[1], shape[0]), 1 if args.grey else shape[2])
    return Wanted(args.size, 1 if args.grey else 3, shape)


def _input_spec(args: Namespace, source: Source) -> InputSpec:
    shape = input_shape(source)
    given: dict[str, Any] = {name: tuple(chain(*values)) for name in ("mean", "std") if (values := getattr(args, name))}
    given |= {} if args.scale is None else {"scale": args.scale}
    try:
        numbers = InputSpec(shape, channels="other", **{"scale": 1.0, **given})
        if len(shape) != 4 or shape[3] not in (1, 3):
            return numbers
        pictures = InputSpec(
            shape,
            channels="grey" if shape[3] == 1 else "bgr" if args.bgr else "rgb",
            resize=args.resize or ("letterbox" if args.task == "detector" else "stretch"),
            **{"scale": 1.0 if source.rescales_pixels else 1 / 255, **given},
        )
    except ValueError as error:
        raise UserError(str(error)) from error
    if args.size and args.size != pictures.size_wh:
        raise UserError(f"the model fixes its input at {shape[2]}x{shape[1]}, so --size cannot change it")
    is_array = args.samples.suffix.lower() == ".npy"
    return numbers if is_array and as_pixels(open_array(args.samples)[0], pictures) is None else pictures


def _feeding(spec: InputSpec) -> str:
    """A model fed otherwise than in training passes every check and is still wrong, so this is always shown."""
    mean, std = (" ".join(f"{value:g}" for value in values) for values in (spec.mean, spec.std))
    what = f"{spec.channels} pixel" if spec.is_picture else "array value"
    return f"Fed ({what} x {spec.scale:.4g} - {mean}) / {std}, which must be what it was trained on."


def _show(report: Report, notes: tuple[str, ...], as_json: bool) -> None:
    report = replace(report, notes=(*report.notes, *notes))
    print(msgspec.json.encode(report).decode() if as_json else report.table())
