"""What a caller can ask of a conversion."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from convert.comparison import OutputKind
from edge.perception.model import Model

Precision = Literal["int8", "int16", "dynamic", "float16"]


@dataclass(frozen=True)
class Metric:
    """The task's own measure of a model, on labelled samples that calibration does not see."""

    score: Callable[[Model], Mapping[str, float]]
    allowed_loss: Mapping[str, float] = field(default_factory=dict)
    """How much worse than the float model's each of these scores may be."""
    lower_is_better: tuple[str, ...] = ()
    decides_alone: bool = True
    """With an allowed loss, the limits on error and agreement then do not apply."""


@dataclass(frozen=True)
class Options:
    precision: Precision = "int8"
    rescue: bool = True
    """Whether layers that quantize badly may stay in float."""
    max_error: float = 0.2
    min_agreement: float = 0.9
    metric: Metric | None = None
    output_kind: OutputKind | None = None
    """Guessed from the outputs when None."""
    output_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Beyond these an output's values all mean the same, so they may be clipped."""
    task: str = ""
    labels: tuple[str, ...] = ()
    training_data: str = ""
    terms: str = ""
