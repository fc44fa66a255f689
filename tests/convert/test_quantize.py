import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from convert.comparison import compare, guess_kind
from convert.graph import Graph
from convert.quantize.equalise import equalise, split_hard_swishes
from convert.quantize.ranges import least_error_range
from convert.quantize.rounding import measure_moments, rounded_weights
from convert.quantize.statistics import measure_channels
from convert.sources.tflite import from_content
from tests.convert.networks import Network, pictures

INPUTS = [picture[None].astype(np.float32) / 255 for picture in pictures(24)]
RANDOM = np.random.default_rng(0)


def outputs(content):
    predict = from_content(content).predict
    return np.concatenate([predict(values)["output"] for values in INPUTS])


def test_equalising_a_residual_block_with_a_gate_changes_ranges_but_no_output():
    net = Network()
    stem = net.conv(net.input, 6, gains=np.geomspace(1, 100, 6))
    swished = net.add("HARD_SWISH", [net.conv(stem, 6, relu=False, gains=np.geomspace(0.01, 1, 6))])
    gate = net.add("LOGISTIC", [net.dense(net.mean(swished), 6)])
    gated = net.add("MUL", [gate, swished], net.graph.shape(swished), schema.MulOptionsT())
    summed = net.add(
        "ADD", [stem, net.conv(gated, 6, relu=False, gains=np.geomspace(1, 100, 6) / 100)], options=schema.AddOptionsT()
    )
    name = net.graph.name(stem)
    graph = Graph(content := net.finish(output=net.dense(summed, 4)))
    split_hard_swishes(graph)
    channels = measure_channels(graph.to_bytes(), INPUTS)
    before = channels[name].high.copy()
    equalise(graph, channels)
    after = measure_channels(graph.to_bytes(), INPUTS)[name].high
    assert outputs(graph.to_bytes()) == pytest.approx(outputs(content), rel=1e-3, abs=1e-3)
    assert after == pytest.approx(channels[name].high, rel=1e-3)
    assert after.max() / after.min() < before.max() / before.min() / 3


def test_rounding_with_feedback_beats_rounding_each_weight_alone():
    net = Network()
    content = net.finish(output=net.conv(net.input, 16, relu=False))
    (moments,), errors = measure_moments(content, INPUTS).values(), []
    for covariance in (None, moments.covariance()):
        graph = Graph(content)
        weights, bias = rounded_weights(graph, graph.operators[0], None, np.full(3, 0.5), covariance)
        levels = 127 * weights / abs(weights).max(axis=(1, 2, 3), keepdims=True)
        assert levels == pytest.approx(levels.round(), abs=1e-3)
        graph.set_weights(graph.operators[0], weights, bias)
        errors.append((outputs(graph.to_bytes()) - outputs(content))[:, 1:-1, 1:-1].std())
    assert errors[1] < 0.6 * errors[0]


def test_one_outlier_in_many_millions_is_clipped_and_an_even_spread_is_not():
    counts = np.zeros(1024)
    counts[:100], counts[-1] = 1e6, 1
    assert least_error_range(counts, (0, 100))[1] < 15
    assert least_error_range(np.ones(1024), (-1, 1)) == (-1, 1)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        (RANDOM.normal(size=(20, 10)), "classes"),
        (RANDOM.dirichlet(np.ones(10), 20), "classes"),
        (RANDOM.random((20, 12)), "tags"),
        (RANDOM.normal(size=(20, 3)) * [1, 100, 0.01], "values"),
        (RANDOM.normal(size=(20, 1)), "values"),
        (RANDOM.random((20, 8, 8, 2)), "values"),
    ],
)
def test_the_kind_of_an_output_is_guessed(values, kind):
    assert guess_kind(values, only_output=True) == kind


@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 2, 1)])
def test_a_detectors_collapsed_scores_are_seen_in_either_layout(axes):
    exact = (RANDOM.random((8, 300, 10)) * ([640] * 4 + [1] * 5 + [1e-5])).transpose(axes)
    assert "collapsed" in compare(exact, (exact / 2.5).round() * 2.5, "values").fault
    fine = compare(exact, (exact * 256).round() / 256, "values")
    assert fine.error < 0.01 and not fine.fault
