import math
from dataclasses import replace

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

pytest.importorskip("ai_edge_quantizer", reason="needs the convert extra")

from convert.conversion import ConversionFailed, Metric, Options, convert
from convert.graph import Graph
from convert.rescue import first_that
from convert.sources.tflite import from_content
from edge.errors import UserError
from edge.perception.manifest import InputSpec
from edge.perception.model import Model
from tests.convert.networks import SHAPE, Network, classifier, manifest_of, pictures


def converted(content, out, **options):
    return convert(from_content(content), out, InputSpec(SHAPE), pictures(48), pictures(48, 1), Options(**options))


def on_new_pictures(model, name="output"):
    return np.array([(model.run(picture), model.output(name))[1] for picture in pictures(40, seed=2)])


def exact_and_converted(content, out):
    return on_new_pictures(Model(content, manifest_of(content))), on_new_pictures(Model.load(out))


def boxes_and_scores():
    net = Network()
    features = net.conv(net.conv(net.input, 8), 8)
    scores = net.add("LOGISTIC", [net.dense(features, 3, gains=4)])
    return net.finish(output=net.join(net.dense(features, 4, gains=300, bias=320), scores))


@pytest.mark.parametrize(
    ("precision", "input_type", "largest_share"),
    [("int8", "INT8", 0.35), ("int16", "INT16", 0.35), ("dynamic", "FLOAT32", 0.35), ("float16", "FLOAT32", 0.55)],
)
def test_each_precision_is_smaller_and_gives_the_same_answers(out, precision, input_type, largest_share):
    report = converted(content := classifier(), out, precision=precision)
    exact, got = exact_and_converted(content, out)
    graph = Graph(out.read_bytes())
    assert graph.tensors[graph.main.inputs[0]].type == getattr(schema.TensorType, input_type)
    assert out.stat().st_size < largest_share * len(content)
    assert (got - exact).std() < 0.08 * exact.std(axis=0).mean()
    assert report.manifest == Model.load(out).manifest and report.manifest.quantization == precision


def test_int8_has_no_float_tensor_and_a_step_for_each_channel(out):
    converted(classifier(), out)
    graph = Graph(out.read_bytes())
    assert graph.activations() == []
    assert [len(graph.tensors[layer.inputs[1]].quantization.scale) for layer in graph.operators] == [8, 8, 10]


@pytest.mark.parametrize("hard_swish", [False, True])
def test_channels_of_very_different_sizes_survive_without_float_layers(out, hard_swish):
    net, gains = Network(), np.array([200.0, 1, 1, 1, 1, 1, 1, 1])
    values = net.conv(net.input, 8, relu=not hard_swish, gains=gains)
    values = net.add("HARD_SWISH", [values]) if hard_swish else values
    content = net.finish(output=net.dense(net.conv(values, 8, input_gains=1 / gains), 6))
    report = converted(content, out, rescue=False, output_kind="values")
    assert report.rows[-1].error < 0.1
    assert report.notes == ()


@pytest.mark.parametrize(
    ("path", "label"),
    [("", "CONV_2D 16x24x4"), ("/torch.nn.Sequential_model/torch.nn.Conv2d_first_conv;1", "first_conv")],
)
def test_a_layer_is_named_by_its_module_or_else_by_its_kind(path, label):
    net = Network()
    net.graph.tensors[result := net.conv(net.input, 4)].name = f"convert.sources.pytorch._NamedOutputs{path}".encode()
    graph = Graph(from_content(net.finish(output=result)).tflite)
    assert graph.name(graph.main.outputs[0]).partition(" ")[2] == label


def test_a_dead_channel_keeps_its_bias(out):
    net = Network()
    content = net.finish(output=net.dense(net.conv(net.input, 4), 3, gains=np.array([1, 1, 1e-12]), bias=1.0))
    converted(content, out, rescue=False, output_kind="values")
    assert on_new_pictures(Model.load(out))[:, 2] == pytest.approx(1, abs=0.02)


def test_a_bias_with_a_batch_axis_is_taken(out):
    net = Network()
    result = net.dense(net.conv(net.input, 4), 1, bias=2.0)
    net.graph.operators[-1].inputs[2] = net.graph.add_constant(np.array([[2.0]]))
    converted(content := net.finish(output=result), out)
    exact, got = exact_and_converted(content, out)
    assert got == pytest.approx(exact, abs=0.05)


def test_scores_that_share_a_scale_with_pixels_are_refused_and_the_old_file_stays(out):
    converted(classifier(), out)
    before = {file: file.read_bytes() for file in out.parent.iterdir()}
    with pytest.raises(ConversionFailed, match="collapsed.*3 of its channels share one step"):
        converted(boxes_and_scores(), out, rescue=False)
    assert {file: file.read_bytes() for file in out.parent.iterdir()} == before


def test_a_rescue_keeps_only_the_layer_responsible_in_float(out):
    report = converted(content := boxes_and_scores(), out)
    exact, got = exact_and_converted(content, out)
    assert [layer.split()[1] for layer in report.rescue.layers] == ["joined"]
    assert abs(got - exact)[:, 4:].std() < 0.1 * exact[:, 4:].std()
    assert "Kept 1 operator in float" in report.table() and "That costs" in report.table()


def test_what_no_rescue_can_mend_leaves_no_file(out):
    with pytest.raises(ConversionFailed, match="error of"):
        converted(classifier(), out, max_error=1e-4)
    assert not out.parent.exists()


def test_samples_unlike_the_real_pictures_saturate_the_output(out):
    dark = [picture // 16 for picture in pictures(16)]
    with pytest.raises(ConversionFailed, match="saturated"):
        convert(from_content(classifier()), out, InputSpec(SHAPE), dark, pictures(16), Options(rescue=False))


def test_a_graph_that_differs_from_its_source_is_refused(out):
    source = from_content(classifier())
    wrong = replace(source, predict=lambda values: source.predict(values[..., ::-1].copy()))
    with pytest.raises(UserError, match="differs from the source"):
        convert(wrong, out, InputSpec(SHAPE), pictures(8), pictures(8, 1))


@pytest.mark.parametrize(
    ("scores", "lower", "passes"),
    [([0.8, 0.79], (), True), ([0.8, 0.7], (), False), ([0.8, 0.7], ("m",), True), ([0.7, 0.8], ("m",), False)],
)
def test_the_tasks_metric_decides(out, scores, lower, passes):
    given = iter(scores)
    metric = Metric(lambda model: {"m": next(given)}, {"m": 0.015}, lower)
    if passes:
        assert converted(classifier(), out, metric=metric, max_error=0).manifest.scores == {"m": scores[1]}
    else:
        with pytest.raises(ConversionFailed, match="m goes from"):
            converted(classifier(), out, metric=metric, rescue=False)


def test_an_output_range_spends_the_steps_where_they_matter(out):
    net = Network()
    content = net.finish(output=net.dense(net.conv(net.input, 4), 5, gains=4, bias=np.array([0, 0, 0, 0, -200])))
    converted(content, out, output_ranges={"output": (-6, math.inf)}, output_kind="values", rescue=False)
    model = Model.load(out)
    assert model.quantization("output")[0] < 0.1
    assert on_new_pictures(model)[:, 4] == pytest.approx(-6, abs=0.1)


def test_an_operator_outside_xnnpack_is_named(out):
    net = Network()
    content = net.finish(
        output=net.dense(net.add("L2_NORMALIZATION", [net.conv(net.input, 8)], options=schema.L2NormOptionsT()), 4)
    )
    assert any("1 L2_NORMALIZATION" in note for note in converted(content, out, output_kind="values").notes)


def test_a_model_that_cannot_do_its_task_is_refused(out):
    with pytest.raises(UserError, match="cannot be the road model.*scores"):
        converted(classifier(), out, task="road")


@pytest.mark.parametrize("first", range(12))
def test_the_search_finds_the_first_choice_that_holds_or_else_the_last(first):
    assert first_that(lambda choice: choice >= first, 10) == min(first, 9)
