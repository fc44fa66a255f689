import json
import shutil

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from convert.samples import as_pixels, read_samples
from dashwatch.cli import main
from dashwatch.commands.convert import numbers
from edge.model_store import ModelStore
from edge.perception.manifest import InputSpec
from edge.perception.model import Model
from edge.perception.model_input import fit_picture
from tests.convert.networks import SHAPE, Network, classifier, manifest_of, pictures

IMAGENET = InputSpec(SHAPE, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))


@pytest.fixture
def model(tmp_path):
    (path := tmp_path / "float.tflite").write_bytes(classifier())
    return path


@pytest.fixture
def answers(samples):
    """What the float classifier says of each sample file."""
    model, found = Model(classifier(), manifest_of(classifier())), {}
    for file in sorted(samples.iterdir()):
        model.run(fit_picture(cv2.imread(str(file)), model.manifest.input))
        found[file.name] = model.output("output")
    return found


def test_the_table_has_a_row_for_each_form(command, model, samples, out, capfd):
    assert main(["convert", str(model), "--samples", str(samples), "-o", str(out)]) == 0
    printed = capfd.readouterr()
    assert [line.split()[0] for line in printed.out.splitlines()[2:5]] == ["source", "float", "int8"]
    assert "Calibrated on 40 samples, checked on 40 others" in printed.out and printed.err == ""


@pytest.mark.parametrize("mean", [["103.9", "116.8", "123.7"], ["103.9,116.8,123.7"], ["[103.9, 116.8, 123.7]"]])
def test_the_manifest_says_how_the_model_was_fed(command, model, out, mean):
    command(model, "--scale", "1", "--mean", *mean, "--std", "128/2", "--bgr")
    assert Model.load(out).manifest.input == InputSpec(SHAPE, 1.0, (103.9, 116.8, 123.7), (64.0,), "bgr")


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=3), st.sampled_from([",", " ", ", "]))
def test_numbers_are_read_however_they_are_separated(values, separator):
    assert numbers(separator.join(map(repr, values))) == values


def test_a_users_classifier_goes_from_class_folders_to_the_store(command, model, samples, answers, out, tmp_path):
    for name, scores in answers.items():
        (folder := tmp_path / "classes" / f"c{scores.argmax()}").mkdir(parents=True, exist_ok=True)
        shutil.copy(samples / name, folder)
    report = command(model, "--task", "activity", "--truth", folder.parent, samples=folder.parent)
    assert report["rows"][1]["scores"]["accuracy"] == 1 and report["manifest"]["scores"]["accuracy"] > 0.9
    store = ModelStore(tmp_path / "models")
    store.install(out)
    probabilities = store.activity().probabilities(cv2.imread(str(samples / name)))
    assert list(probabilities.values()) == pytest.approx(np.exp(scores) / np.exp(scores).sum(), abs=0.03)


def test_truth_from_a_spreadsheet(command, model, answers, tmp_path):
    rows = [f"{name.upper()};{scores.argmax()}" for name, scores in answers.items()]
    (truth := tmp_path / "truth.csv").write_text("\r\n".join(["My labels", "File;Label", "", *rows]), "utf-8-sig")
    assert command(model, "--truth", truth)["rows"][1]["scores"]["accuracy"] == 1
    truth.write_text("\n".join(["file;label", *rows[:5]]))
    assert "has no row for" in command(model, "--truth", truth)


def test_truth_of_values_has_a_column_for_each(command, model, answers, tmp_path):
    labels = "a,b,c,d,e,f,g,h,i,j"
    rows = [",".join([name, *map(str, scores + 0.5)]) for name, scores in answers.items()]
    (truth := tmp_path / "truth.csv").write_text("\n".join([f"file,{labels}", *rows]))
    report = command(model, "--truth", truth, "--outputs", "values", "--labels", labels)
    assert report["rows"][1]["scores"]["mean_error"] == pytest.approx(0.5, abs=1e-4)


def test_a_model_of_plain_arrays_calibrates_from_npy(command, out, tmp_path):
    net, arrays = Network((1, 7)), np.random.default_rng(0).normal(size=(200, 7))
    (model := tmp_path / "sum.tflite").write_bytes(net.finish(total=net.dense(net.input, 1, weights=np.ones((1, 7)))))
    np.save(tmp_path / "x.npy", arrays)
    np.save(tmp_path / "y.npy", arrays.sum(axis=1))
    report = command(model, "--truth", tmp_path / "y.npy", samples=tmp_path / "x.npy")
    assert report["manifest"]["scores"]["mean_error"] < 0.1
    (converted := Model.load(out)).run(np.full(7, 0.5))
    assert converted.output("total") == pytest.approx([3.5], abs=0.1)


def test_arrays_of_pixels_are_pictures_whether_raw_or_normalised():
    (picture,) = pictures(1)
    rgb = picture[..., ::-1]
    normalised = ((rgb / 255 - IMAGENET.mean) / IMAGENET.std).astype(np.float32)
    for values in (rgb, rgb.astype(np.float32), normalised, normalised.transpose(2, 0, 1)):
        assert np.array_equal(as_pixels(values, IMAGENET), picture)
    assert as_pixels(np.random.default_rng(0).normal(size=SHAPE[1:]), IMAGENET) is None


def test_a_video_is_shared_out_in_stretches(tmp_path):
    with av.open(str(path := tmp_path / "clip.mp4"), "w") as file:
        stream = file.add_stream("mpeg4", 20, width=64, height=48)
        for picture in pictures(120, size_wh=(64, 48)):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        file.mux(stream.encode())
    samples = read_samples(path, IMAGENET, 24)
    assert [[sample.key // 20 for sample in half] for half in (samples.calibration, samples.held_out)] == [
        [0] * 4 + [2] * 4 + [4] * 4,
        [1] * 4 + [3] * 4 + [5] * 4,
    ]


def test_copies_count_once_and_a_broken_picture_is_named(samples, tmp_path):
    for copy in ("a", "b"):
        shutil.copytree(samples, tmp_path / copy)
    (tmp_path / "a" / "broken.JPG").write_bytes(b"no picture")
    found = read_samples(tmp_path, IMAGENET, 256)
    assert len(found.calibration) + len(found.held_out) == 80 and "broken.JPG" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("cut.tflite", classifier()[:3000], "not a whole TFLite file"),
        ("empty.tflite", b"", "not a whole TFLite file"),
        ("whole.pth", b"", "pickled model, which is never run"),
        ("notes.txt", b"", "is none of"),
    ],
    ids=["cut", "empty", "pickled", "unknown"],
)
def test_a_bad_model_file_is_named(command, out, tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    assert cause in command(tmp_path / name)
    assert not out.exists()


def test_bad_words_and_samples_are_refused(command, model, tmp_path):
    (tmp_path / "none").mkdir()
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    assert "0 different samples" in command(model, samples=tmp_path / "none")
    assert "numpy.save" in command(model, samples=tmp_path / "objects.npy")
    assert "one for each of the 3 channels" in command(model, "--mean", "1", "2")
    assert "cannot be zero" in command(model, "--std", "0")


def test_the_users_own_files_are_not_overwritten(command, model, out):
    out.parent.mkdir()
    shutil.copy(model, out)
    assert "is the model itself" in command(out)
    out.with_suffix(".json").write_text(architecture := json.dumps({"class_name": "Sequential"}))
    assert "would be overwritten" in command(model)
    assert out.with_suffix(".json").read_text() == architecture and out.read_bytes() == model.read_bytes()


def test_a_float16_file_converts_and_an_int8_one_does_not(command, model, out, tmp_path):
    command(model, "--precision", "float16")
    assert command(shutil.copy(out, tmp_path / "half.tflite"))["rows"][2]["outputs"]["output"]["error"] < 0.05
    assert "already quantized" in command(shutil.copy(out, tmp_path / "int8.tflite"))


def test_a_channels_first_graph_comes_out_channels_last(command, out, tmp_path):
    net = Network((1, 3, 16, 24))
    red = np.zeros((1, 3, 16 * 24))
    red[0, 0] = 1 / (16 * 24)
    (model := tmp_path / "red.tflite").write_bytes(net.finish(red=net.dense(net.input, 1, weights=red.reshape(1, -1))))
    command(model)
    (converted := Model.load(out)).run(np.full(SHAPE[1:], (0, 0, 128), np.uint8))
    assert converted.output("red") == pytest.approx([0.5], abs=0.02)
