"""Running each form of a model on the held-out samples, through the daemon's own code, and finding fault with it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from convert.comparison import are_probabilities, compare, guess_kind, leading_scores, likely_agreement, relative_error
from convert.graph import Graph
from convert.libraries import library_call
from convert.options import Options
from convert.report import Row
from convert.sources import Source
from edge.errors import UserError
from edge.perception.manifest import InputSpec, Manifest, OutputSpec
from edge.perception.model import Model
from edge.perception.model_input import input_writer

Outputs = dict[str, np.ndarray]

# Agreement on other pictures scatters around what was measured, so a rescue leaves this share of the limit unused.
AGREEMENT_RESERVE = 0.5
# A quick model is probed with more samples than a slow one.
PROBE_MULTIPLY_ADDS, FEWEST_PROBES, MOST_PROBES = 4e9, 4, 24


@dataclass(frozen=True)
class Verdict:
    content: bytes
    row: Row
    failures: tuple[str, ...]
    comfortable: bool
    """It passes, and not narrowly."""


def float_inputs(samples: Sequence[np.ndarray], spec: InputSpec) -> list[np.ndarray]:
    write, inputs = input_writer(spec, np.float32), [np.empty(spec.shape, np.float32) for _ in samples]
    for sample, tensor in zip(samples, inputs, strict=True):
        write(sample, tensor[0])
    return inputs


class Judge:
    def __init__(
        self,
        source: Source,
        spec: InputSpec,
        calibration: Sequence[np.ndarray],
        held_out: Sequence[np.ndarray],
        options: Options,
    ) -> None:
        self._float, self._calibration, self._held_out, self._options = source.tflite, calibration, held_out, options
        self._float_scores: Mapping[str, float] = {}
        with library_call("the source model does not run on the samples"):
            outputs, cpu_ms = _run_all(source.predict, float_inputs(held_out, spec))
        self.source_row = Row(f"source ({source.framework})", source.size_bytes, cpu_ms)
        for name, values in outputs.items():
            if values.shape[1:2] != (1,):
                raise UserError(f"the output {name} has the shape {values.shape[1:]}, which is not a batch of one")
            if not np.isfinite(values).all():
                raise UserError(
                    f"the source model's {name} is not finite: check its weights, --scale, --mean and --std"
                )
        if unknown := set(options.output_ranges) - set(outputs):
            raise UserError(f"there is no output {min(unknown)}, only {', '.join(outputs)}")
        self.outputs = tuple(OutputSpec(name, got.shape[1:], are_probabilities(got)) for name, got in outputs.items())
        self._manifest = Manifest("", spec, self.outputs, options.task, labels=options.labels)
        self._reference = self._clipped({name: values[:, 0] for name, values in outputs.items()})
        self.kinds = {
            name: options.output_kind or guess_kind(values, len(outputs) == 1)
            for name, values in self._reference.items()
        }

    def sees_variation(self) -> bool:
        return any(np.ptp(values.astype(np.float32), axis=0).any() for values in self._reference.values())

    def examine(self, name: str, content: bytes) -> Verdict:
        """The first one examined is the float graph, whose scores the others are held to."""
        model, options = Model(content, self._manifest), self._options
        outputs, cpu_ms = self._run(model, self._held_out)
        compared = {key: compare(self._reference[key], outputs[key], self.kinds[key]) for key in outputs}
        scores = {key: float(value) for key, value in options.metric.score(model).items()} if options.metric else {}
        self._float_scores = self._float_scores or scores
        row = Row(name, len(content), cpu_ms, compared, scores)
        failures, narrow = self._score_failures(scores), False
        if not (options.metric and options.metric.allowed_loss and options.metric.decides_alone):
            failures += self._output_failures(row)
            narrow = self._narrowly_agrees(outputs)
        return Verdict(content, row, tuple(failures), not failures and not narrow)

    def error_probe(self) -> Callable[[bytes], float]:
        """A quick measure of a graph's error, on a few of the calibration samples."""
        count = np.clip(PROBE_MULTIPLY_ADDS // Graph(self._float).total_multiply_adds(), FEWEST_PROBES, MOST_PROBES)
        few = self._calibration[:: max(1, len(self._calibration) // int(count))]
        reference, _ = self._run(Model(self._float, self._manifest), few)

        def error_of(content: bytes) -> float:
            outputs, _ = self._run(Model(content, self._manifest), few)
            return max(self._telling_error(name, reference[name], outputs[name]) for name in outputs)

        return error_of

    def _telling_error(self, name: str, reference: np.ndarray, values: np.ndarray) -> float:
        if self.kinds[name] == "classes":
            return relative_error(leading_scores(reference, reference), leading_scores(reference, values))
        return compare(reference, values, "values").error

    @cached_property
    def _calibration_outputs(self) -> Outputs:
        return self._run(Model(self._float, self._manifest), self._calibration)[0]

    def _run(self, model: Model, samples: Sequence[np.ndarray]) -> tuple[Outputs, float]:
        def predict(sample: np.ndarray) -> Outputs:
            model.run(sample)
            return {output.name: model.output(output.name) for output in self.outputs}

        try:
            outputs, cpu_ms = _run_all(predict, samples)
        except RuntimeError as error:
            raise UserError(f"the board's runtime cannot run it: {' '.join(str(error).split())}") from error
        return self._clipped(outputs), cpu_ms

    def _clipped(self, outputs: Outputs) -> Outputs:
        return outputs | {name: outputs[name].clip(*bounds) for name, bounds in self._options.output_ranges.items()}

    def _output_failures(self, row: Row) -> list[str]:
        failures, options = [], self._options
        for name, output in row.outputs.items():
            if output.fault:
                failures.append(f"{name} {output.fault}")
            elif output.agreement is not None and output.agreement < options.min_agreement:
                failures.append(f"{name} agrees on {output.agreement:.1%}, under {options.min_agreement:.0%}")
            elif output.error > options.max_error:
                failures.append(f"{name} has an error of {output.error:.2f}, over {options.max_error}")
        return failures

    def _narrowly_agrees(self, outputs: Outputs) -> bool:
        aim = 1 - (1 - self._options.min_agreement) * (1 - AGREEMENT_RESERVE)
        return any(
            likely_agreement(self._reference[name], outputs[name], self._calibration_outputs[name]) < aim
            for name, kind in self.kinds.items()
            if kind == "classes"
        )

    def _score_failures(self, scores: Mapping[str, float]) -> list[str]:
        metric, before = self._options.metric, self._float_scores
        return [
            f"{name} goes from {before[name]:.4g} to {scores[name]:.4g}, more than the {allowed:.3g} allowed"
            for name, allowed in (metric.allowed_loss.items() if metric else ())
            if metric and (before[name] - scores[name]) * (-1 if name in metric.lower_is_better else 1) > allowed
        ]


def _run_all(predict: Callable[[np.ndarray], Outputs], samples: Sequence[np.ndarray]) -> tuple[Outputs, float]:
    """The outputs with a row for each sample, and the median CPU time of one, in ms."""
    results, times = [], []
    for sample in samples:
        start = time.process_time()
        results.append(predict(sample))
        times.append(time.process_time() - start)
    return {name: np.stack([result[name] for result in results]) for name in results[0]}, 1e3 * float(np.median(times))
