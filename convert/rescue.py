"""Keeping as few layers in float as the checks allow."""

from collections.abc import Callable
from functools import cache
from itertools import accumulate, takewhile

from convert.graph import Graph
from convert.judge import Judge, Verdict
from convert.quantize.quantizer import Quantizer
from convert.quantize.sensitivity import rank_layers
from convert.report import Rescue

# Beyond this it would be a float model under another name.
MAX_FLOAT_SHARE = 0.75


def rescue(quantizer: Quantizer, judge: Judge, error_of: Callable[[bytes], float]) -> tuple[Verdict, Rescue] | None:
    """The smallest set that passes comfortably or, failing that, the largest allowed. None if none is allowed."""
    graph = Graph(quantizer.content)
    work = {graph.name(operator.outputs[0]): graph.multiply_adds(operator) for operator in graph.operators}

    def float_share(layers: tuple[str, ...]) -> float:
        return sum(work[layer] for layer in layers) / sum(work.values())

    growing = accumulate(rank_layers(quantizer, error_of), lambda kept, more: tuple(dict.fromkeys(kept + more)))
    choices = list(takewhile(lambda layers: float_share(layers) <= MAX_FLOAT_SHARE, dict.fromkeys(growing)))
    if not choices:
        return None

    @cache
    def verdict(choice: int) -> Verdict:
        return judge.examine(f"{quantizer.precision} + float", quantizer.quantize(choices[choice]))

    best = first_that(lambda choice: verdict(choice).comfortable, len(choices))
    return verdict(best), Rescue(choices[best], float_share(choices[best]))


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
