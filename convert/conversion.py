"""One conversion: calibrate, quantize, check, rescue if need be, and write only what passed."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from convert.judge import Judge, Verdict, float_inputs
from convert.operators import operator_notes
from convert.options import Metric, Options
from convert.quantize.quantizer import Quantizer
from convert.report import Report, Rescue
from convert.rescue import rescue
from convert.sources import Source
from convert.tidy import tidy
from edge.errors import UserError
from edge.model_store.files import write_model
from edge.model_store.tasks import check_task
from edge.perception.manifest import InputSpec, Manifest, manifest_path, read_manifest
from edge.perception.model_input import fit_picture

__all__ = ["ConversionFailed", "Metric", "Options", "check_destination", "convert"]

MAX_FLOAT_ERROR = 0.02
FEW_SAMPLES = 32
SLOWER, NOTICEABLE_MS = 1.1, 0.5


class ConversionFailed(UserError):
    def __init__(self, report: Report, advice: str) -> None:
        super().__init__(f"the {report.rows[-1].name} model fails: {'; '.join(report.failures)}. {advice}")
        self.report = report


def convert(
    source: Source,
    out: Path,
    spec: InputSpec,
    calibration: Sequence[np.ndarray],
    held_out: Sequence[np.ndarray],
    options: Options | None = None,
) -> Report:
    """Samples are what `Model.run` takes, except that pictures may have any size."""
    options = options or Options()
    check_destination(out)
    if spec.is_picture:
        calibration, held_out = ([fit_picture(picture, spec) for picture in part] for part in (calibration, held_out))
    source = replace(source, tflite=tidy(source.tflite))
    judge = Judge(source, spec, calibration, held_out, options)
    if options.task:
        try:
            check_task(_manifest(b"", spec, judge, options, {}), options.task)
        except UserError as error:
            raise UserError(f"this cannot be the {options.task} model: {error}") from error
    exact = judge.examine("float", source.tflite)
    if exact.row.error > MAX_FLOAT_ERROR:
        raise UserError(
            f"before any quantization, the TFLite graph differs from the source (error {exact.row.error:.2f}): "
            "was the model saved in training mode, or does it draw random numbers?"
        )
    verdicts, rescued = _quantize(exact.content, spec, calibration, judge, options)
    final = verdicts[-1]
    report = Report(
        rows=(judge.source_row, exact.row, *(verdict.row for verdict in verdicts)),
        calibration_samples=len(calibration),
        held_out_samples=len(held_out),
        manifest=_manifest(final.content, spec, judge, options, final.row.scores),
        rescue=rescued,
        notes=(*operator_notes(final.content), *_sample_notes(judge, len(held_out)), *_speed_notes(exact, final)),
        failures=final.failures,
    )
    if final.failures:
        advice = "Check that the samples are like what the model will see, or try --precision int16 or float16."
        raise ConversionFailed(report, "Nothing was written." + (f" {advice}" if options.precision == "int8" else ""))
    write_model(out, final.content, report.manifest)
    return report


def check_destination(out: Path) -> None:
    if out.suffix != ".tflite" or out.is_dir():
        raise UserError(f"the output {out} must be a file whose name ends in .tflite")
    if manifest_path(out).exists():
        try:
            read_manifest(out)
        except UserError as error:
            raise UserError(
                f"{manifest_path(out)} is no manifest and would be overwritten: choose another name"
            ) from error


def _quantize(
    content: bytes, spec: InputSpec, calibration: Sequence[np.ndarray], judge: Judge, options: Options
) -> tuple[list[Verdict], Rescue | None]:
    inputs = float_inputs(calibration, spec)
    quantizer = Quantizer(content, options.precision, inputs, _pixel_range(spec), options.output_ranges)
    plain = judge.examine(options.precision, quantizer.quantize())
    if plain.comfortable or not options.rescue or options.precision == "float16":
        return [plain], None
    outcome = rescue(quantizer, judge)
    # Float layers that bring no comfort are worth their cost only if they are needed to pass.
    if outcome is None or not (plain.failures or outcome[0].comfortable):
        return [plain], None
    return [plain, outcome[0]], outcome[1]


def _pixel_range(spec: InputSpec) -> tuple[float, float] | None:
    """From black to white, whatever the samples held."""
    ends = (np.array([[0], [255]]) * spec.scale - np.array(spec.mean)) / np.array(spec.std)
    return (float(ends.min()), float(ends.max())) if spec.is_picture else None


def _manifest(content: bytes, spec: InputSpec, judge: Judge, options: Options, scores: dict[str, float]) -> Manifest:
    return Manifest(
        sha256=hashlib.sha256(content).hexdigest(),
        input=spec,
        outputs=judge.outputs,
        task=options.task,
        quantization=options.precision,
        labels=options.labels,
        training_data=options.training_data,
        terms=options.terms,
        scores={name: round(score, 4) for name, score in scores.items() if np.isfinite(score)},
    )


def _sample_notes(judge: Judge, held_out: int) -> list[str]:
    if not judge.sees_variation():
        return ["The source gives the same outputs for every sample, so the check shows little."]
    return [f"With under {FEW_SAMPLES} samples to check on, these figures are rough."] if held_out < FEW_SAMPLES else []


def _speed_notes(exact: Verdict, final: Verdict) -> list[str]:
    slower = final.row.cpu_ms > max(SLOWER * exact.row.cpu_ms, NOTICEABLE_MS)
    return ["On this machine it is slower than the float model."] if slower else []
