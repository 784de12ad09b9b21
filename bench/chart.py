"""A bar chart of requests per second, as SVG."""

from html import escape

from contenders import CONTENDERS

WIDTH = 720
BARS_LEFT = 220
LONGEST_BAR = 420
ROW_HEIGHT = 28
BAR_HEIGHT = 18
PANEL_GAP = 16

# Middle tones on no background. A page's theme need not be the browser's, so a media query could guess wrong.
TEXT_COLOUR = "#737d89"
SEMEL_COLOUR = "#2f81f7"
PEER_COLOUR = "#8c959f"


def render(rates: dict[str, dict[str, float]]) -> str:
    """Draws a panel for each scenario, all to one scale."""
    highest = max(rate for panel in rates.values() for rate in panel.values())
    shapes = []
    top = 0
    for title, panel in rates.items():
        shapes.append(f'<text x="8" y="{top + 19}" font-size="16" font-weight="600">{title} per second</text>')
        top += ROW_HEIGHT
        for name, rate in panel.items():
            shapes += _bar(name, rate, round(rate / highest * LONGEST_BAR), top)
            top += ROW_HEIGHT
        top += PANEL_GAP
    height = top - PANEL_GAP
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
            f' role="img" font-family="system-ui, sans-serif" font-size="14" fill="{TEXT_COLOUR}">',
            "<title>Requests per second on one core</title>",
            *shapes,
            "</svg>\n",
        ]
    )


def _bar(name: str, rate: float, length: int, top: int) -> list[str]:
    colour = SEMEL_COLOUR if name == "semel" else PEER_COLOUR
    # These two are yardsticks and not rivals, so their bars are hollow.
    paint = f'fill="none" stroke="{colour}"' if name in ("nginx", "bare") else f'fill="{colour}"'
    emphasis = f' fill="{colour}" font-weight="600"' if name == "semel" else ""
    title, baseline = escape(CONTENDERS[name].title), top + 19
    return [
        f'<text x="{BARS_LEFT - 10}" y="{baseline}" text-anchor="end"{emphasis}>{title}</text>',
        f'<rect x="{BARS_LEFT}" y="{top + 5}" width="{length}" height="{BAR_HEIGHT}" rx="2" {paint}/>',
        f'<text x="{BARS_LEFT + length + 8}" y="{baseline}"{emphasis}>{round(rate, -2):,.0f}</text>',
    ]
