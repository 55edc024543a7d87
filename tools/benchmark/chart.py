"""Draw requests a second, beside Ironic's, as a small SVG."""

from tools.benchmark.figures import number

WIDTH, LEFT, RIGHT, TOP, ROW, BAR = 640, 130, 130, 46, 38, 13
OURS, IRONIC, INK = "#1565c0", "#9e9e9e", "#222"


def _text(x, y, words, **style):
    more = "".join(f' {name.replace("_", "-")}="{value}"' for name, value in style.items())
    return f'<text x="{x:.0f}" y="{y}"{more}>{words}</text>'


def _bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" fill="{colour}"/>'


def draw(rates):
    """``rates`` maps a label to a Figure that has Ironic's value too."""
    scale = (WIDTH - LEFT - RIGHT) / max(each.ours.median for each in rates.values())
    title = "Requests a second, 16 clients"
    parts = [_text(12, 24, title, font_weight="bold", font_size=14)]
    for x, name, colour in ((WIDTH - 220, "ironic-vif", OURS), (WIDTH - 110, "Ironic 39", IRONIC)):
        parts += [_bar(x, 13, BAR, colour), _text(x + BAR + 6, 24, name)]
    for row, (label, each) in enumerate(rates.items()):
        y = TOP + row * ROW
        parts.append(_text(LEFT - 8, y + BAR + 5, label, text_anchor="end"))
        ours = f"{number(each.ours.median)} ({each.ratio.median:.1f} times)"
        for top, value, words, colour in (
            (y, each.ours.median, ours, OURS),
            (y + BAR + 2, each.ironic.median, number(each.ironic.median), IRONIC),
        ):
            parts.append(_bar(LEFT, top, value * scale, colour))
            parts.append(_text(LEFT + value * scale + 6, top + BAR - 2, words))
    height = TOP + len(rates) * ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'font-family="sans-serif" font-size="12" fill="{INK}" role="img">',
            f"<title>{title}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )
