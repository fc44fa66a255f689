import json

import cv2
import pytest

from dashwatch.cli import main
from tests.convert.networks import pictures


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for number, picture in enumerate(pictures(80, size_wh=(48, 32))):
        cv2.imwrite(str(folder / f"{number:02}.png"), picture)
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "converted" / "out.tflite"


@pytest.fixture
def command(samples, out, capfd):
    """Runs `dashwatch convert --json`, and returns its report or, if it fails, its message."""
    pytest.importorskip("ai_edge_quantizer", reason="needs the convert extra")

    def run(model, *words, samples=samples):
        capfd.readouterr()
        status = main(["convert", str(model), "--samples", str(samples), "-o", str(out), "--json", *map(str, words)])
        printed = capfd.readouterr()
        if status:
            assert len(printed.err.splitlines()) == 1
            return printed.err
        return json.loads(printed.out)

    return run
