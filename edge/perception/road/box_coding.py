"""How the road network writes a box. Training and decoding share it, so it takes arrays or tensors."""

from typing import Any

STRIDE = 8


def centres_and_sizes(cells_xy: Any, offsets_xy: Any, log2_sizes_wh: Any) -> tuple[Any, Any]:
    """In input pixels. Offsets grow with the box, so that one int8 scale serves small and large ones."""
    sizes_wh = STRIDE * 2.0**log2_sizes_wh
    return (cells_xy + 0.5) * STRIDE + offsets_xy * (STRIDE + sizes_wh / 8), sizes_wh
