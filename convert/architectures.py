"""The table of well-known architectures in docs/convert.md: each goes through `dashwatch convert` as a user's would.

python -m convert.architectures --samples DIR --others DIR --work DIR [NAME...]
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from convert.comparison import compare, guess_kind
from convert.judge import float_inputs
from convert.samples import read_samples
from edge.perception.manifest import InputSpec
from edge.perception.model import Model

IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


class Case(NamedTuple):
    side: int
    timm_weights: str | None
    ending: str
    samples: int = 256
    others: int = 300

    @property
    def spec(self) -> InputSpec:
        feeding: dict[str, Any] = IMAGENET if self.timm_weights else {}
        return InputSpec((1, self.side, self.side, 3), **feeding)


CASES = {
    "mobilenetv3_small": Case(224, "mobilenetv3_small_100.lamb_in1k", ".pt2"),
    "mobilenetv4_small": Case(224, "mobilenetv4_conv_small.e2400_r224_in1k", ".pt2"),
    "resnet18": Case(224, "resnet18.a1_in1k", ".pt2"),
    "vgg16": Case(224, "vgg16.tv_in1k", ".h5", 48, 40),
    "resnet50": Case(224, "resnet50.a1_in1k", ".keras", 48, 40),
    "inception_v3": Case(299, "inception_v3.tv_in1k", ".keras", 48, 40),
    "twelve_sigmoids": Case(86, None, ".h5"),
    "six_values": Case(96, None, ".keras"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, required=True, help="pictures for the conversion")
    parser.add_argument("--others", type=Path, required=True, help="other pictures, for an independent check")
    parser.add_argument("--work", type=Path, required=True, help="for the models; sources found there are used again")
    parser.add_argument("names", nargs="*", default=list(CASES), help=", ".join(CASES))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    # In a process of its own: a child's peak memory starts from its parent's.
    builder = multiprocessing.get_context("spawn").Process(target=_build_sources, args=(args,))
    builder.start()
    builder.join()
    if builder.exitcode:
        sys.exit(builder.exitcode)
    print("| model | MB | ms | error | agreement | float share | other pictures | CPU s | GB |\n" + "|---" * 9 + "|")
    for name in args.names:
        print(f"| {name} | {' | '.join(_measure(name, args.samples, args.others, args.work))} |", flush=True)


def _others(folder: Path, case: Case) -> list[np.ndarray]:
    samples = read_samples(folder, case.spec, case.others)
    return [sample.values for sample in samples.calibration + samples.held_out]


def _build_sources(args: argparse.Namespace) -> None:
    """Each source file, and its own answers on the other pictures."""
    for name in args.names:
        case, answers = CASES[name], args.work / f"{name}.npy"
        if not answers.exists():
            from convert.architecture_sources import save_source

            fitting = [sample.values for sample in read_samples(args.samples, case.spec, 64).calibration]
            inputs = (np.concatenate(float_inputs(part, case.spec)) for part in (fitting, _others(args.others, case)))
            np.save(answers, save_source(args.work / f"{name}{case.ending}", case.timm_weights, *inputs))


def _measure(name: str, samples: Path, others: Path, work: Path) -> list[str]:
    case, out = CASES[name], work / f"{name}.tflite"
    words = [work / f"{name}{case.ending}", "--samples", samples, "-o", out, "--max-samples", case.samples, "--json"]
    words += ["--mean", *case.spec.mean, "--std", *case.spec.std]
    with open(printed := work / f"{name}.report", "w") as file:
        process = subprocess.Popen([sys.executable, "-m", "dashwatch", "convert", *map(str, words)], stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
    if not printed.stat().st_size:
        return ["refused"]
    report = json.loads(printed.read_text())
    rows = report["rows"][1:]
    outputs = [next(iter(row["outputs"].values())) for row in rows[1:]]
    return [
        " / ".join(f"{row['size_bytes'] / 1e6:.2f}" for row in rows),
        " / ".join(f"{row['cpu_ms']:.2f}" for row in rows),
        " / ".join(f"{output['error']:.3f}" for output in outputs),
        " / ".join(f"{output['agreement']:.1%}" for output in outputs if output["agreement"] is not None),
        f"{report['rescue']['multiply_add_share']:.0%}" if report["rescue"] else "0",
        "refused" if status else _independent_check(out, np.load(work / f"{name}.npy"), _others(others, case)),
        f"{usage.ru_utime + usage.ru_stime:.0f}",
        f"{usage.ru_maxrss / 1e6:.1f}",
    ]


def _independent_check(path: Path, expected: np.ndarray, pictures: list[np.ndarray]) -> str:
    model, got = Model.load(path), []
    for picture in pictures:
        model.run(picture)
        got.append(model.output(model.manifest.outputs[0].name))
    found = compare(expected, np.array(got), guess_kind(expected, only_output=True))
    return f"error {found.error:.3f}" if found.agreement is None else f"{found.agreement:.1%} of {len(pictures)}"


if __name__ == "__main__":
    main()
