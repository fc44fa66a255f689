import cv2
import numpy as np
import pytest

from dashwatch.cli import main
from edge.errors import UserError
from edge.model_store import ModelStore
from train.distraction.frames import fold_of_each, labelled_frames, unlabelled_frames

COLOURS = {"c0": (230, 20, 20), "c2": (20, 20, 230)}


def picture_of(label, seed):
    return (np.random.default_rng(seed).normal(0, 8, (48, 64, 3)) + COLOURS[label]).clip(0, 255).astype(np.uint8)


@pytest.fixture
def kaggle(tmp_path):
    folder, rows = tmp_path / "kaggle", ["subject,classname,img"]
    for number in range(24):
        label, name = list(COLOURS)[number // 4 % 2], f"img_{number}.jpg"
        for place in (folder / "imgs/train" / label, folder / "imgs/test"):
            place.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(place / name), picture_of(label, number))
        rows.append(f"p{number % 4},{label},{name}")
    (folder / "driver_imgs_list.csv").write_text("\n".join(rows))
    return folder


def test_no_driver_is_in_two_folds(kaggle):
    frames = labelled_frames(kaggle)
    assert {(frame.driver, fold) for frame, fold in zip(frames, fold_of_each(frames, 3), strict=True)} == {
        ("p0", 0), ("p1", 1), ("p2", 2), ("p3", 0),
    }  # fmt: skip
    with pytest.raises(UserError, match="there are 4"):
        fold_of_each(frames, 5)


def test_a_wrong_folder_or_option_gets_one_line(kaggle, capsys):
    (kaggle / "imgs/train/c0/img_1.jpg").unlink()
    for words, cause in (
        ([kaggle], "img_1.jpg"),
        ([kaggle.parent], "driver_imgs_list"),
        ([kaggle, "--folds=1"], "--folds"),
    ):
        assert main(["train", "distraction", *map(str, words)]) == 1
        assert cause in capsys.readouterr().err
    with pytest.raises(UserError, match="unlabelled"):
        unlabelled_frames(kaggle.parent)


def test_the_quick_layers_have_the_plain_ones_gradients():
    torch = pytest.importorskip("torch")
    from train.distraction.network import for_export, front_and_tail

    torch.manual_seed(0)
    front, tail = front_and_tail(0.3, pretrained=False)
    torch.nn.init.normal_(tail[-1].weight)
    pictures = torch.randn(2, 3, 64, 64, requires_grad=True)
    quick, plain = (
        torch.autograd.grad(network(pictures).square().sum(), pictures)[0]
        for network in (torch.nn.Sequential(front, tail), for_export(front, tail))
    )
    assert (quick - plain).norm() < 1e-3 * plain.norm()
    assert len(front) == 5 and not any(parameter.requires_grad for parameter in front.parameters())


def test_a_tiny_model_learns_and_is_picked_up(kaggle, tmp_path, monkeypatch):
    pytest.importorskip("litert_torch")
    from train.distraction import recipe
    from train.distraction.fit import UNUSED, Recipe, fit

    taught, said = [], []

    def watched_fit(front, learners, *rest):
        taught.append([learner.labels != UNUSED for learner in learners])
        fit(front, learners, *rest)

    monkeypatch.setattr(recipe, "fit", watched_fit)
    tiny = Recipe(24, 0.8, folds=2, pseudo_confidence=0.5, size=32, batch_size=8, learning_rate=0.01, pretrained=False)
    store = ModelStore(tmp_path / "models")
    store.install(recipe.train_distraction(kaggle, tmp_path / "run", tiny, said.append))

    (first, second, final), later = taught
    assert (first[:24] ^ second[:24]).all() and final[:24].all()
    assert not final[24:].any() and later[-1][24:].any()
    classifier = store.activity()
    assert classifier.model.manifest.quantization == "int8" and classifier.model.manifest.scores["accuracy"] == 1
    assert all(classifier.probabilities(picture_of(label, 99))[label] > 0.5 for label in COLOURS)
