"""The page's timeline and memory curve, as SVG."""

from html import escape

from xpsim import _core

from .summary import Record

_WIDTH, _LEFT, _RIGHT = 1000, 84, 110
_LANE, _MEMORY, _GAP = 24, 70, 7
_LANES = ("syncs", "to_host", "to_device", "launches")


def _frame(name: str, top: float, height: float, highest: str) -> str:
    middle = top + height / 2 + 4
    return (
        f'<rect class="lane" x="{_LEFT}" y="{top}" width="{_WIDTH - _LEFT - _RIGHT}" height="{height}"/>'
        f'<text x="{_LEFT - 8}" y="{middle}" text-anchor="end">{name}</text>'
        f'<text x="{_WIDTH - _RIGHT + 8}" y="{middle}">max {highest}</text>'
    )


def chart(series: Record, caption: str, labels: list[str] | None = None) -> str:
    """A lane of bars for each count, over the memory curve. `labels` name the columns."""
    columns = len(series["peak_bytes"])
    step = (_WIDTH - _LEFT - _RIGHT) / max(columns, 1)
    shapes = []
    top = 0
    for name in _LANES:
        highest = max(series[name], default=0)
        bars = "".join(
            f"M{_LEFT + (i + 0.1) * step:.1f} {top + _LANE}v{-max(1.5, _LANE * count / highest):.1f}"
            f"h{0.8 * step:.1f}V{top + _LANE}z"
            for i, count in enumerate(series[name])
            if count
        )
        shapes += [_frame(name, top, _LANE, f"{highest:,}"), f'<path class="{name}" d="{bars}"/>']
        top += _LANE + _GAP

    highest = max(series["peak_bytes"], default=0)
    bottom = top + _MEMORY
    curve = "".join(
        f"V{bottom - _MEMORY * held / max(highest, 1):.1f}H{_LEFT + (i + 1) * step:.1f}"
        for i, held in enumerate(series["peak_bytes"])
    )
    shapes += [
        _frame("memory", top, _MEMORY, _core.format_bytes(highest)),
        f'<path class="memory" d="M{_LEFT} {bottom}{curve}V{bottom}"/>',
        f'<text x="{_LEFT}" y="{bottom + 16}">{escape(caption)}</text>',
    ]
    shapes += [
        f'<rect class="column" x="{_LEFT + i * step:.1f}" width="{step:.1f}" height="{bottom}">'
        f"<title>{escape(label)}</title></rect>"
        for i, label in enumerate(labels or ())
    ]
    return (
        f'<svg viewBox="0 0 {_WIDTH} {bottom + 22}" role="img" aria-label="Timeline and memory curve">'
        f"{''.join(shapes)}</svg>"
    )
