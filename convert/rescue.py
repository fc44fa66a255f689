"""Keeping as few layers in float as the checks allow."""

from collections.abc import Callable, Iterator
from functools import cache

from convert.graph import Graph
from convert.judge import Judge, Verdict
from convert.quantize.quantizer import Kept, Quantizer
from convert.quantize.sensitivity import Harm, measure_harms
from convert.report import Rescue

# Beyond this it would be a float model under another name.
MAX_FLOAT_SHARE = 0.75


def rescue(quantizer: Quantizer, judge: Judge) -> tuple[Verdict, Rescue] | None:
    """The smallest set that passes comfortably or, failing that, the largest allowed. None if none is allowed."""
    graph = Graph(quantizer.content)
    total = graph.total_multiply_adds()
    shares = {graph.name(operator.outputs[0]): graph.multiply_adds(operator) / total for operator in graph.operators}
    sizes = {graph.name(op.outputs[0]): graph.weights(op)[0].size for op in graph.operators if graph.has_weights(op)}
    weight_shares = {layer: size / sum(sizes.values()) for layer, size in sizes.items()}
    choices = list(_growing_cures(list(measure_harms(quantizer, judge.error_probe())), shares, weight_shares))
    if not choices:
        return None

    @cache
    def verdict(choice: int) -> Verdict:
        return judge.examine(f"{quantizer.precision} + float", quantizer.quantize(choices[choice]))

    best = first_that(lambda choice: verdict(choice).comfortable, len(choices))
    layers = choices[best].layers
    return verdict(best), Rescue(layers, sum(shares[layer] for layer in layers))


def _growing_cures(harms: list[Harm], shares: dict[str, float], weight_shares: dict[str, float]) -> Iterator[Kept]:
    """Each adds the cure that removes the most squared error for the arithmetic and weights it moves to float."""
    kept = Kept()

    def added_share(harm: Harm) -> float:
        return sum(shares[layer] for layer in set(harm.cure.layers) - set(kept.layers))

    def worth(harm: Harm) -> float:
        growth = sum(weight_shares[layer] for layer in harm.cure.large_weights)
        # Going from int8 to float and back costs something too.
        return harm.error**2 / (added_share(harm) + 2 * growth + 1 / len(shares))

    while True:
        room = MAX_FLOAT_SHARE - sum(shares[layer] for layer in kept.layers)
        harms = [harm for harm in harms if kept | harm.cure != kept and added_share(harm) <= room]
        if not harms:
            return
        kept |= max(harms, key=worth).cure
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
