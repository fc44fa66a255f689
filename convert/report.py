"""What a conversion measured."""

import io

from msgspec import Struct
from rich import box
from rich.console import Console
from rich.table import Table

from convert.comparison import Comparison
from edge.perception.manifest import Manifest

LAYERS_NAMED = 5


class Row(Struct, frozen=True):
    """One form of the model, against the source on the held-out samples."""

    name: str
    size_bytes: int
    cpu_ms: float
    outputs: dict[str, Comparison] = {}
    scores: dict[str, float] = {}

    @property
    def error(self) -> float:
        return max((output.error for output in self.outputs.values()), default=0.0)

    @property
    def agreement(self) -> float | None:
        return min((output.agreement for output in self.outputs.values() if output.agreement is not None), default=None)


class Rescue(Struct, frozen=True):
    layers: tuple[str, ...]
    """Kept in float, the most harmful first."""
    multiply_add_share: float


class Report(Struct, frozen=True):
    rows: tuple[Row, ...]
    """The source, the float graph, the fully quantized one and, after a rescue, the mixed one."""
    calibration_samples: int
    held_out_samples: int
    manifest: Manifest
    rescue: Rescue | None = None
    notes: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()

    def table(self) -> str:
        scores = list(self.rows[1].scores)
        table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for heading in ("size MB", "CPU ms", "error", "agreement", *scores):
            table.add_column(heading, justify="right")
        for row in self.rows:
            measured = [f"{row.scores[name]:.4g}" if name in row.scores else "" for name in scores]
            cells = _cells(row.error, row.agreement) if row.outputs else ["", ""]
            table.add_row(row.name, f"{row.size_bytes / 1e6:.2f}", f"{row.cpu_ms:.2f}", *cells, *measured)
        if len(self.rows[-1].outputs) > 1:
            for name, output in self.rows[-1].outputs.items():
                table.add_row(f"  {name}", "", "", *_cells(output.error, output.agreement))
        text = io.StringIO()
        Console(file=text, width=400, markup=False, emoji=False).print(table)
        samples = f"Calibrated on {self.calibration_samples} samples, checked on {self.held_out_samples} others."
        lines = [*text.getvalue().splitlines(), "", samples, *self._rescue_lines(), *self.notes]
        return "\n".join(line.rstrip() for line in lines)

    def _rescue_lines(self) -> list[str]:
        if not self.rescue:
            return []
        (plain, mixed), layers = self.rows[-2:], self.rescue.layers
        named = ", ".join(layers[:LAYERS_NAMED]) + (" and others" if len(layers) > LAYERS_NAMED else "")
        megabytes = (mixed.size_bytes - plain.size_bytes) / 1e6
        count = f"{len(layers)} operator{'s' * (len(layers) > 1)}"
        return [
            f"Kept {count} in float, {self.rescue.multiply_add_share:.0%} of the arithmetic: {named}.",
            f"That costs {megabytes:+.2f} MB and {mixed.cpu_ms - plain.cpu_ms:+.2f} ms.",
        ]


def _cells(error: float, agreement: float | None) -> list[str]:
    return [f"{error:.3f}", "" if agreement is None else f"{agreement:.1%}"]
