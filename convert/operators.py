"""Operators that would be slow on the board, or missing there."""

from collections import Counter

from convert.graph import Graph
from edge.perception.model import open_interpreter

LAST_CODE_OF_TFLITE_RUNTIME = 161


def outside_xnnpack(content: bytes) -> dict[str, int]:
    """How many operators of each kind this machine's runtime leaves to its slower built-in kernels."""
    interpreter = open_interpreter(content)
    # The delegate's nodes come last, so each hides the operators that it stands for.
    producers = {tensor: node for node in interpreter._get_ops_details() for tensor in node["outputs"].tolist()}
    waiting, running = [detail["index"] for detail in interpreter.get_output_details()], {}
    while waiting:
        if (node := producers.get(waiting.pop())) and node["index"] not in running:
            running[node["index"]] = node["op_name"]
            waiting += node["inputs"].tolist()
    return dict(Counter(kind for kind in running.values() if kind != "DELEGATE"))


def operator_notes(content: bytes) -> list[str]:
    graph, notes = Graph(content), []
    if slow := outside_xnnpack(content):
        counts = ", ".join(f"{count} {kind}" for kind, count in sorted(slow.items()))
        notes.append(f"XNNPACK does not run {counts}; slower kernels do.")
    if new := {graph.kind(op) for op in graph.operators if graph.code(op) > LAST_CODE_OF_TFLITE_RUNTIME}:
        notes.append(f"tflite-runtime 2.14 cannot run {', '.join(sorted(new))}; the board needs ai-edge-litert.")
    return notes
