"""Keeping as few layers in float as the checks allow."""

from collections.abc import Callable, Iterator
from functools import cache

from convert.graph import Graph
from convert.judge import Judge, Verdict
from convert.quantize.quantizer import Kept, Quantizer
from convert.quantize.sensitivity import Harm, measure_harms
from convert.report import Rescue

# Of the arithmetic: the most that may move to pass comfortably, and to pass at all. More would be a float model.
FLOAT_SHARES = (0.75, 0.9)
SIZE_WEIGHT = 2
SLIGHT_HARM = 0.05


class _Costs:
    def __init__(self, graph: Graph) -> None:
        layers, total = {graph.name(layer.outputs[0]): layer for layer in graph.operators}, graph.total_multiply_adds()
        sizes = {name: graph.weights(layer)[0].size for name, layer in layers.items() if graph.has_weights(layer)}
        self._arithmetic = {name: graph.multiply_adds(layer) / total for name, layer in layers.items()}
        self._sizes = {name: size / sum(sizes.values()) for name, size in sizes.items()}

    def float_share(self, kept: Kept) -> float:
        return sum(self._arithmetic[layer] for layer in kept.layers)

    def of_adding(self, cure: Kept, kept: Kept) -> float:
        growth = SIZE_WEIGHT * sum(self._sizes[layer] for layer in cure.large_weights)
        # Going from int8 to float and back costs something too.
        return self.float_share(kept | cure) - self.float_share(kept) + growth + 1 / len(self._arithmetic)


def rescue(quantizer: Quantizer, judge: Judge) -> tuple[Verdict, Rescue] | None:
    """The smallest set that passes comfortably or, failing that, the largest allowed. None if none is allowed."""
    costs, harms = _Costs(Graph(quantizer.content)), list(measure_harms(quantizer, judge.error_probe()))

    @cache
    def verdict(kept: Kept) -> Verdict:
        return judge.examine(f"{quantizer.precision} + float", quantizer.quantize(kept))

    def search(choices: list[Kept]) -> Kept | None:
        return choices[first_that(lambda at: verdict(choices[at]).comfortable, len(choices))] if choices else None

    for most in FLOAT_SHARES:
        best = search(list(_growing_cures(harms, costs, most)))
        if best and not verdict(best).failures:
            break
    if not best:
        return None
    if not verdict(best).comfortable:
        # The search then ran to its end and took every cure, also those that add megabytes and help little.
        needed = {name for harm in harms if harm.error > SLIGHT_HARM for name in harm.cure.large_weights}
        lean = Kept(best.layers, tuple(name for name in best.large_weights if name in needed))
        best = best if verdict(lean).failures else lean
    return verdict(best), Rescue(best.layers, costs.float_share(best))


def _growing_cures(harms: list[Harm], costs: _Costs, most: float) -> Iterator[Kept]:
    """Each adds the cure that removes the most squared error for its cost."""
    kept = Kept()
    while harms := [harm for harm in harms if kept != kept | harm.cure and costs.float_share(kept | harm.cure) <= most]:
        worths = [harm.error**2 / costs.of_adding(harm.cure, kept) for harm in harms]
        kept |= harms[worths.index(max(worths))].cure
        yield kept


def first_that(holds: Callable[[int], bool], count: int) -> int:
    """The first index where `holds` turns true, or the last. Early ones are likeliest, so it doubles, then bisects."""
    failed, trying = -1, 0
    while not holds(trying):
        if trying == count - 1:
            return trying
        failed, trying = trying, min(2 * trying + 1, count - 1)
    while trying - failed > 1:
        middle = (failed + trying) // 2
        failed, trying = (failed, middle) if holds(middle) else (middle, trying)
    return trying
