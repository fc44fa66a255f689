"""Scores, a plot and a clip of the speed that the pipeline reads."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from edge.logs.h264 import PLAYS_ANYWHERE, H264File
from edge.review.render import ENCODER
from train.speed import scores
from train.speed.trace import Trace

MOST_PLOTTED = 24
CALIBRATED = "pitch_deg", "yaw_deg", "height_m"


def with_fitted_scale(traces: Sequence[Trace], folds: int) -> list[Trace]:
    """Each block of a drive takes the scale that fits its other blocks. Drives may be of different cameras."""
    fitted = []
    for trace in traces:
        mps, scored = trace.mps.copy(), trace.scored
        blocks = scores.folds_of([int(scored.sum())], folds)
        mps[scored] = scores.scaled_by_other_folds(mps[scored], trace.truth[scored], blocks)
        fitted.append(replace(trace, mps=mps))
    return fitted


def report(traces: Sequence[Trace]) -> dict[str, Any]:
    return {
        "drives": {
            trace.drive.name: scores.figures([trace])
            | {f"{name}_after_20_s": getattr(trace.early_calibration, name) for name in CALIBRATED}
            for trace in traces
        },
        "all": scores.figures(traces),
        "mse_by_band_mps": scores.mse_by_band(scores.pooled(traces, "mps"), scores.pooled(traces, "truth")),
    }


def plot(traces: Sequence[Trace], path: Path) -> None:
    shown = sorted(traces, key=lambda trace: -(scores.figures([trace])["mse"] or 0))[:MOST_PLOTTED]
    columns = 1 + len(shown) // 9
    rows = -(-len(shown) // columns)
    figure = Figure(figsize=(9 + 3 * columns, 1 + 2.2 * rows), layout="constrained")
    for place, trace in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.fill_between(trace.t, trace.mps - 2 * trace.std, trace.mps + 2 * trace.std, alpha=0.2, label="2 std")
        axes.plot(
            trace.t, np.where(trace.valid & (trace.t >= trace.t[trace.scored][0]), trace.mps, np.nan), label="estimate"
        )
        axes.plot(trace.t, trace.truth, "k", linewidth=1, label="truth")
        axes.set_title(trace.drive.name, parse_math=False)
    figure.axes[0].legend()
    figure.supxlabel("seconds")
    figure.supylabel("m/s")
    figure.savefig(path, dpi=90)


def write_worst_clip(traces: Sequence[Trace], path: Path) -> tuple[str, float]:
    trace, start_s = scores.worst_stretch(traces)
    video = trace.drive.video
    with H264File(path, video.picture_wh, video.info.fps, ENCODER, PLAYS_ANYWHERE) as clip:
        for frame in video.frames(lambda t: t >= start_s):
            if frame.t > start_s + scores.WORST_S:
                break
            at, picture = frame.index, frame.picture.copy()
            said = f"{trace.mps[at]:.1f}" if trace.valid[at] else "not valid"
            size = picture.shape[1] / 900
            cv2.rectangle(picture, (0, 0), (picture.shape[1], round(44 * size)), (0, 0, 0), cv2.FILLED)
            text = f"{frame.t:.1f} s   truth {trace.truth[at]:.1f} m/s   estimate {said}"
            cv2.putText(
                picture, text, (8, round(32 * size)), cv2.FONT_HERSHEY_SIMPLEX, size, (255,) * 3, 1, cv2.LINE_AA
            )
            clip.add(picture, round((frame.t - start_s) * 1000))
    return trace.drive.name, start_s
