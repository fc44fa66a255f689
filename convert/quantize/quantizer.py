"""A calibrated float graph, which can be quantized with any of its layers left in float."""

import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from ai_edge_quantizer import qtyping, recipe_manager
from ai_edge_quantizer import quantizer as litert
from ai_edge_quantizer.algorithm_manager import AlgorithmName

from convert.graph import Graph, Operator
from convert.libraries import library_call
from convert.options import Precision
from convert.quantize.equalise import equalise, for_each_weight, split_hard_swishes
from convert.quantize.ranges import Range, choose_ranges
from convert.quantize.statistics import Channels, measure_channels

ACTIVATION_BITS = {"int8": 8, "int16": 16}
MAIN_GRAPH = "^#"


class Quantizer:
    """A layer goes by the name of its first output."""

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

    def quantize(self, kept_in_float: Collection[str] = ()) -> bytes:
        graph = Graph(self.content)
        if self.ranges:
            for layer in filter(graph.has_weights, graph.operators):
                if graph.name(layer.outputs[0]) not in kept_in_float:
                    self.round_weights(graph, layer)
        extremes = {
            name: {"min": np.float32([low]), "max": np.float32([high])} for name, (low, high) in self.ranges.items()
        }
        with library_call("the quantizer cannot handle it"):
            quantizer = litert.Quantizer(graph.to_bytes(), self._recipe(kept_in_float))
            result = quantizer.quantize(extremes or None, enable_progress_report=False)
        return bytes(result.quantized_model)

    def round_weights(self, graph: Graph, layer: Operator) -> None:
        """Round as the quantizer will, and let the bias take back the mean shift that this causes."""
        weights, bias = graph.weights(layer)
        rows = weights.reshape(len(weights), -1).copy()
        if covered := self.ranges.get(graph.name(layer.inputs[0])):
            # The bias is an int32 in units of input step times weight step, which a dead channel's would overflow.
            input_step = (covered[1] - covered[0]) / 2 ** (ACTIVATION_BITS[self.precision] + 1)
            smallest = 127 * abs(bias) / (input_step * 2**31)
            dead = abs(rows).max(axis=1) < smallest
            rows[dead, 0] = smallest[dead]
        steps = abs(rows).max(axis=1, keepdims=True).clip(1e-30) / 127
        rounded = ((rows / steps).round() * steps).reshape(weights.shape)
        if seen := self._channels.get(graph.name(layer.inputs[0])):
            shifts = (weights - rounded) * for_each_weight(graph, layer, seen.mean.astype(np.float32))
            bias = bias + shifts.reshape(len(bias), -1).sum(axis=1)
        graph.set_weights(layer, rounded, bias)

    def _recipe(self, kept_in_float: Collection[str]) -> qtyping.ModelQuantizationRecipe:
        recipe, kinds = recipe_manager.RecipeManager(), qtyping.TFLOperationName
        if self.precision == "float16":
            recipe.add_weight_only_config(
                MAIN_GRAPH, kinds.ALL_SUPPORTED, 16, algorithm_key=AlgorithmName.FLOAT_CASTING
            )
        elif self.precision == "dynamic":
            recipe.add_dynamic_config(MAIN_GRAPH, kinds.ALL_SUPPORTED, 8)
        else:
            recipe.add_static_config(MAIN_GRAPH, kinds.ALL_SUPPORTED, ACTIVATION_BITS[self.precision], 8)
        # Only the main graph is calibrated, and a composite runs another.
        recipe.add_quantization_config(".", kinds.STABLEHLO_COMPOSITE, algorithm_key=AlgorithmName.NO_QUANTIZE)
        for name in kept_in_float:
            scope = f"(^|;){re.escape(name)};"
            recipe.add_quantization_config(scope, kinds.ALL_SUPPORTED, algorithm_key=AlgorithmName.NO_QUANTIZE)
        return recipe.get_quantization_recipe()
