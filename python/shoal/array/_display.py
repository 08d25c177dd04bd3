"""How a notebook shows an array: a table and a drawing of its chunks. Nothing is computed."""

import math

from shoal.array._halos import Lengths, starts_of
from shoal.array._ndarray import ndarray

__all__ = ["repr_html"]

_LONGEST_SIDE_PIXELS = 120
_SHORTEST_SIDE_PIXELS = 16
_MARGIN_PIXELS = 20
_MAX_CUTS = 24  # drawn along one axis
_DEPTH_SLANT = 0.4  # of the third axis from the end, which recedes up and to the right

Point = tuple[float, float]


def _bytes_text(size_bytes: int) -> str:
    power = min(max(size_bytes.bit_length() - 1, 0) // 10, 6)
    return f"{size_bytes / 1024**power:.2f} {' KMGTPE'[power]}iB" if power else f"{size_bytes} B"


def _cuts(lengths: Lengths) -> list[float]:
    """The borders between chunks, as fractions of the axis. Of many, only some are drawn."""
    starts, step = starts_of(lengths), math.ceil(len(lengths) / _MAX_CUTS)
    return [start / starts[-1] for start in starts[step:-1:step]]


def _face(corner: Point, across: Point, down: Point, across_cuts: list[float], down_cuts: list[float]) -> str:
    """A parallelogram with a grid."""

    def at(a: float, d: float) -> str:
        return ",".join(f"{corner[i] + a * across[i] + d * down[i]:.1f}" for i in range(2))

    lines = [f"M{at(cut, 0)}L{at(cut, 1)}" for cut in across_cuts] + [f"M{at(0, c)}L{at(1, c)}" for c in down_cuts]
    return (
        f'<path d="M{at(0, 0)}L{at(1, 0)}L{at(1, 1)}L{at(0, 1)}Z" fill="#4fa3c7" fill-opacity="0.45"/>'
        f'<path d="{"".join(lines)}" stroke-width="0.5"/>'
    )


def _label(length: int, x: float, y: float, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" stroke="none" fill="currentColor">{length}</text>'


def _drawing(chunks: tuple[Lengths, ...]) -> str:
    """Of the last three axes."""
    rank = min(len(chunks), 3)
    padded = ((1,), (1,), *chunks)[-3:]
    shape = list(map(sum, padded))
    layers, rows, columns = map(_cuts, padded)
    depth, height, width = (max(_LONGEST_SIDE_PIXELS * (n / max(shape)) ** 0.5, _SHORTEST_SIDE_PIXELS) for n in shape)
    height = height if rank > 1 else _SHORTEST_SIDE_PIXELS
    depth = depth * _DEPTH_SLANT if rank > 2 else 0
    label_width = 8 + 7 * len(str(max(shape)))
    left, top = label_width, depth + 2
    parts = [_face((left, top), (width, 0), (0, height), columns, rows)]
    parts.append(_label(shape[2], left + width / 2, top + height + 14, "middle"))
    if rank > 1:
        parts.append(_label(shape[1], left - 4, top + height / 2 + 4, "end"))
    if rank > 2:
        parts.append(_face((left, top), (width, 0), (depth, -depth), columns, layers))
        parts.append(_face((left + width, top), (depth, -depth), (0, height), layers, rows))
        parts.append(_label(shape[0], left + width + depth / 2 + 6, top + height - depth / 2 + 10, "start"))
    return (
        f'<svg width="{width + depth + 2 * label_width:.0f}" height="{top + height + _MARGIN_PIXELS:.0f}" '
        f'stroke="currentColor" font-size="11" role="img" aria-label="the grid of chunks">{"".join(parts)}</svg>'
    )


def repr_html(array: ndarray) -> str:
    """For `_repr_html_`. Its length is bounded, however many chunks the array has."""
    chunks = array.chunks
    largest, counts = tuple(map(max, chunks)), tuple(map(len, chunks))
    sizes = [_bytes_text(math.prod(shape) * array.dtype.itemsize) for shape in (array.shape, largest)]
    grid = f" ({' × '.join(map(str, counts))})" if len(counts) > 1 else ""
    table = (
        "<table><thead><tr><th>shoal</th><th>Array</th><th>Largest chunk</th></tr></thead><tbody>"
        f"<tr><th>Bytes</th><td>{sizes[0]}</td><td>{sizes[1]}</td></tr>"
        f"<tr><th>Shape</th><td>{array.shape}</td><td>{largest}</td></tr>"
        f'<tr><th>Chunks</th><td colspan="2">{math.prod(counts):,}{grid}</td></tr>'
        f'<tr><th>Data type</th><td colspan="2">{array.dtype}</td></tr></tbody></table>'
    )
    drawing = _drawing(chunks) if array.ndim and array.size else ""
    return f'<div style="display: flex; align-items: center; gap: 1em">{table}{drawing}</div>'
