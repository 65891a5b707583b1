"""Draws the README's table of ratios. Run it to write docs/images/speed.svg anew."""

import pathlib
import re

ROOT = pathlib.Path(__file__).resolve().parents[1]
CHART = ROOT / "docs" / "images" / "speed.svg"
WIDTH, LEFT, TOP, ROW, BAR, LONGEST = 760, 290, 44, 44, 15, 410
SERIES = {"Compress": "#3b66d6", "Decompress": "#e08a1e"}


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{BAR}" rx="2" fill="{colour}"/>'


def draw():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+) \| (.+) \| ([\d.]+)x \| ([\d.]+)x \|$", readme, re.MULTILINE)
    scale = LONGEST / max(float(ratio) for row in rows for ratio in row[2:])
    bottom, peer_at = TOP + ROW * len(rows), round(LEFT + scale)

    shapes = []
    for place, (name, colour) in enumerate(SERIES.items()):
        shapes += [
            bar(LEFT + 120 * place, 14, BAR, colour),
            text(LEFT + 120 * place + 21, 26, name),
        ]
    for number, (ours, peer, *ratios) in enumerate(rows):
        top = TOP + ROW * number
        shapes.append(text(LEFT - 10, top + BAR + 5, f"{ours}, beside {peer}", "end"))
        for place, (ratio, colour) in enumerate(zip(ratios, SERIES.values(), strict=True)):
            y, width = top + (BAR + 1) * place, float(ratio) * scale
            shapes += [bar(LEFT, y, width, colour), text(LEFT + width + 5, y + 12, f"{ratio}x")]
    shapes.append(f'<path d="M{peer_at} {TOP - 5}V{bottom}" stroke="#222" stroke-dasharray="3"/>')
    shapes.append(text(peer_at, bottom + 15, "The peer", "middle"))

    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 28}" '
            'font-family="system-ui, sans-serif" font-size="12" fill="#222">',
            '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
            *shapes,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    CHART.write_text(draw(), encoding="utf-8")
