"""A calibrated float graph, which can be quantized with any of its layers left in float."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from ai_edge_quantizer import qtyping, recipe_manager
from ai_edge_quantizer import quantizer as litert
from ai_edge_quantizer.algorithm_manager import AlgorithmName

from convert.graph import Graph, Operator
from convert.libraries import library_call
from convert.options import Precision
from convert.quantize.equalise import equalise, split_hard_swishes
from convert.quantize.ranges import Range, choose_ranges
from convert.quantize.rounding import InputMoments, measure_moments, rounded_weights
from convert.quantize.statistics import Channels, measure_channels

ACTIVATION_BITS = {"int8": 8, "int16": 16}
MAIN_GRAPH = "^#"
ANY_KIND = qtyping.TFLOperationName.ALL_SUPPORTED
MANY_WEIGHTS = 50_000


@dataclass(frozen=True)
class Kept:
    """What stays in float. A layer goes by the name of its first output."""

    layers: tuple[str, ...] = ()
    large_weights: tuple[str, ...] = ()
    """Other float layers with many weights still store them as int8."""

    def __or__(self, more: "Kept") -> "Kept":
        layers, weights = self.layers + more.layers, self.large_weights + more.large_weights
        return Kept(tuple(dict.fromkeys(layers)), tuple(dict.fromkeys(weights)))


NOTHING = Kept()


def has_many_weights(graph: Graph, layer: Operator) -> bool:
    return graph.has_weights(layer) and graph.weights(layer)[0].size > MANY_WEIGHTS


class Quantizer:
    def __init__(
        self,
        content: bytes,
        precision: Precision,
        inputs: Sequence[np.ndarray],
        input_range: Range | None,
        output_ranges: Mapping[str, Range],
    ) -> None:
        self.content, self.precision = content, precision
        self.ranges: dict[str, Range] = {}
        self._channels: dict[str, Channels] = {}
        self._moments: dict[str, InputMoments] = {}
        self._rounded: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        if precision not in ACTIVATION_BITS:
            return
        graph = Graph(content)
        floors = split_hard_swishes(graph)
        self._channels = measure_channels(graph.to_bytes() if floors else content, inputs)
        for name, floor in floors.items():
            self._channels[name].low = self._channels[name].low.clip(floor)
        equalise(graph, self._channels)
        self.content, bits = graph.to_bytes(), ACTIVATION_BITS[precision]
        self.ranges = choose_ranges(self.content, self._channels, inputs, bits, input_range, output_ranges)
        self._moments = measure_moments(self.content, inputs)

    def quantize(self, kept: Kept = NOTHING) -> bytes:
        graph, recipe = Graph(self.content), self._recipe()
        for layer in graph.operators:
            name = graph.name(layer.outputs[0])
            scope, compact = f"^{re.escape(name)};", has_many_weights(graph, layer) and name not in kept.large_weights
            if name in kept.layers and not compact:
                recipe.add_quantization_config(scope, ANY_KIND, algorithm_key=AlgorithmName.NO_QUANTIZE)
                continue
            if name in kept.layers:
                recipe.add_weight_only_config(scope, ANY_KIND, 8)
            if self.ranges and graph.has_weights(layer):
                self.round_weights(graph, layer)
        extremes = {
            name: {"min": np.array([low], "f4"), "max": np.array([high], "f4")}
            for name, (low, high) in self.ranges.items()
        }
        with library_call("the quantizer cannot handle it"):
            quantizer = litert.Quantizer(graph.to_bytes(), recipe.get_quantization_recipe())
            result = quantizer.quantize(extremes or None, enable_progress_report=False)
        return bytes(result.quantized_model)

    def round_weights(self, graph: Graph, layer: Operator) -> None:
        name, source = graph.name(layer.outputs[0]), graph.name(layer.inputs[0])
        if name not in self._rounded:
            step = means = None
            if source in self.ranges:
                low, high = self.ranges[source]
                step, means = (high - low) / 2 ** ACTIVATION_BITS[self.precision], self._channels[source].mean
            covariance = self._moments[name].covariance() if name in self._moments else None
            self._rounded[name] = rounded_weights(graph, layer, step, means, covariance)
        graph.set_weights(layer, *self._rounded[name])

    def _recipe(self) -> recipe_manager.RecipeManager:
        recipe = recipe_manager.RecipeManager()
        if self.precision == "float16":
            recipe.add_weight_only_config(MAIN_GRAPH, ANY_KIND, 16, algorithm_key=AlgorithmName.FLOAT_CASTING)
        elif self.precision == "dynamic":
            recipe.add_dynamic_config(MAIN_GRAPH, ANY_KIND, 8)
        else:
            recipe.add_static_config(MAIN_GRAPH, ANY_KIND, ACTIVATION_BITS[self.precision], 8)
        # Only the main graph is calibrated, and a composite runs another.
        composite = qtyping.TFLOperationName.STABLEHLO_COMPOSITE
        recipe.add_quantization_config(".", composite, algorithm_key=AlgorithmName.NO_QUANTIZE)
        return recipe
