import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.errors import UserError
from edge.perception.manifest import InputSpec
from edge.perception.model import Model
from edge.perception.model_input import fit_picture, input_writer
from tests.convert.networks import SHAPE, constant, manifest_of

PICTURE = np.random.default_rng(0).integers(0, 256, SHAPE[1:], np.uint8)
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


@pytest.mark.parametrize("channels", ["rgb", "bgr", "other"])
@pytest.mark.parametrize(
    ("feeding", "dtype", "quantization"),
    [
        ({}, np.int8, (1 / 255, -128)),
        ({}, np.uint8, (1 / 255, 0)),
        ({"scale": 2 / 255, "mean": (1.0,)}, np.float32, (0.0, 0)),
        ({"scale": 2 / 255, "mean": (1.0,)}, np.int8, (2 / 255, -1)),
        (IMAGENET, np.float32, (0.0, 0)),
        (IMAGENET, np.int8, (0.0187, -14)),
        (IMAGENET, np.int16, (1e-4, 0)),
    ],
)
def test_every_way_of_writing_the_input_gives_the_formula(channels, feeding, dtype, quantization):
    spec, tensor = InputSpec(SHAPE, channels=channels, **feeding), np.zeros(SHAPE[1:], dtype)
    input_writer(spec, dtype, quantization)(PICTURE, tensor)
    expected = ((PICTURE[..., ::-1] if channels == "rgb" else PICTURE) * spec.scale - spec.mean) / spec.std
    step, zero = quantization
    assert (tensor.astype(float) - zero) * (step or 1) == pytest.approx(expected, abs=0.51 * step or 1e-5)
    assert len(np.unique(tensor[..., 0])) > 0.85 * len(np.unique(expected[..., 0]))


@pytest.mark.parametrize("shape", [(16, 24), (16, 24, 1), (16, 24, 3)])
def test_a_grey_model_takes_grey_or_colour(shape):
    tensor = np.zeros((16, 24, 1), np.float32)
    input_writer(InputSpec((1, 16, 24, 1), channels="grey"), np.float32)(np.full(shape, 51, np.uint8), tensor)
    assert tensor == pytest.approx(0.2)


@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from(["stretch", "crop", "letterbox"]))
def test_any_picture_can_be_fitted(width, height, resize):
    fitted = fit_picture(np.full((height, width, 3), 200, np.uint8), InputSpec(SHAPE, resize=resize))
    assert fitted.shape == SHAPE[1:] and fitted.max() == 200


def test_a_crop_keeps_the_middle_and_a_letterbox_the_whole():
    wide = np.zeros((16, 48, 3), np.uint8)
    wide[:, 12:36] = 255
    assert fit_picture(wide, InputSpec(SHAPE, resize="crop")).min() == 255
    assert fit_picture(wide, InputSpec(SHAPE, resize="letterbox"))[:, 0, 0].tolist() == [114] * 4 + [0] * 8 + [114] * 4


@pytest.mark.parametrize("wrong", [PICTURE[:8], PICTURE.astype(np.float32)])
def test_a_picture_of_another_size_or_type_is_an_error_rather_than_ignored(wrong):
    with pytest.raises(ValueError, match="the model takes"):
        Model(constant([1.0]), manifest_of(constant([1.0]))).run(wrong)


def test_bytes_that_are_no_model_are_refused():
    with pytest.raises(UserError, match="cannot load it"):
        Model(b"not a model at all", manifest_of(constant([1.0])))
