"""Counts the false alarms and misses of the module visual on seeded pages, and times it on the tallest.

    python -m tests.support.visual_trials --drawn 40 --rendered 12

Each page is compared with copies that only shifted, which must be quiet, and with edited ones, which must be told.
"""

import argparse
import random
import time
from base64 import b64decode
from collections import Counter
from dataclasses import replace

from PIL import Image

from tests.support.loopback import Site
from tests.support.renders import job_for, page_of
from tests.support.screenshots import WORDS, Sheet, png_of, reviews

SHIFTS = ("again", "top", "middle", "sideways", "middle sideways")
EDITS = ("edit", "edit top", "edit middle sideways")
FIGURES = ("canvas", "svg", "css", "map")
LAYOUTS = ("column", "sidebar", "card")
STYLE = """<style>body{margin:0;font:15px/1.45 sans-serif;min-height:100vh;display:flex;flex-direction:column}
header,footer{background:#135;color:#fff;padding:14px;display:flex;justify-content:space-between}footer{margin-top:auto}
#all{display:flex;gap:40px;margin:0 auto}main{width:700px}aside{width:220px}.column aside,.card aside{display:none}
.card{background:#eee}.card main{background:#fff;padding:20px;margin:20px 0;box-shadow:0 1px 4px #0005}
#figure{position:relative;display:block;width:600px;height:240px}#figure i{position:absolute;display:block}</style>"""


def amounts(seed, case):
    """How far a case shifts the page at its top, in its middle and sideways, and how large its edit is."""
    chance = random.Random(f"{seed} {case}")
    sizes = {"top": (1, 200), "middle": (1, 200), "sideways": (1, 17), "edit": (5, 30)}
    return [chance.randint(*limits) * (name in case) for name, limits in sizes.items()]


def drawn(seed, case):
    chance, (top, middle, sideways, edit) = random.Random(seed), amounts(seed, case)
    bars = [chance.randint(20, 160) for _ in range(5)]
    bars[chance.randrange(5)] += edit
    markers = [(chance.randrange(20, 580), chance.randrange(20, 280)) for _ in range(4 + bool(edit))]
    sheet = Sheet(1600, right=sideways).gap(top).prose(4, seed).gap(middle).prose(2, -seed - 1)
    sheet.map(markers, seed) if seed % 3 == 2 else sheet.chart(bars, ("canvas", "div")[seed % 3])
    return sheet.prose(8, seed + 1000).page()


def figure(kind, chance, edit):
    values = [chance.randint(20, 190) for _ in range(8)]
    values[chance.randrange(8)] += edit
    if kind == "canvas":
        draw = f"{values}.forEach((v, n) => pen.fillRect(20.5 + 70 * n, 230 - v, 30, v))"
        return f'<canvas id=figure width=600 height=240></canvas><script>pen = figure.getContext("2d"); {draw}</script>'
    if kind == "svg":
        points = " ".join(f"{20 + 75 * n},{230 - value}" for n, value in enumerate(values))
        return f'<svg id=figure><polyline points="{points}" fill=none stroke=#36c stroke-width=1.5 /></svg>'
    if kind == "css":
        bars = (f"left:{20 + 70 * n}px;bottom:0;width:30px;height:{v}px;background:#36c" for n, v in enumerate(values))
        ground, parts = "border-bottom:1px solid", list(bars)
    else:
        dot = "width:12px;height:12px;border-radius:6px;background:#d22"
        places = [(chance.randrange(580), chance.randrange(220)) for _ in range(4 + bool(edit))]
        ground = "background:repeating-linear-gradient(35deg,#dec 0 40px,#bbb 41px 43px)"
        parts = [f"left:{x}px;top:{y}px;{dot}" for x, y in places]
    return f'<div id=figure style="{ground}">' + "".join(f'<i style="{each}"></i>' for each in parts) + "</div>"


def page_html(seed, case):
    """Its shifts end in half a pixel for odd seeds. Going sideways, it makes room for a scrollbar."""
    chance, (top, middle, sideways, edit) = random.Random(seed), amounts(seed, case)
    top, middle = (each and each + seed % 2 / 2 for each in (top, middle))

    def prose(paragraphs):
        return "".join(f"<p>{' '.join(chance.choices(WORDS, k=30))}.</p>" for _ in range(paragraphs))

    above, below, side = prose(2), prose(chance.choice((1, 12))), prose(3)
    return (
        f'{STYLE}<body class={LAYOUTS[seed % 3]} style="padding:{top}px {sideways}px 0 0">'
        f"<header><b>Harbour</b><span>Tides and berths</span></header><div id=all><main><h1>Water level</h1>{above}"
        f'<div style="height:{middle + 1}px"></div>{figure(FIGURES[seed % 4], chance, edit)}{below}</main>'
        f"<aside>{side}</aside></div><footer>The harbour office</footer><!-- {case} -->"
    )


def rendered(seed, case):
    with Site() as site:
        page = page_of(job_for(site, page_html(seed, case), screenshot=True, seconds=60))
    return replace(Sheet(1, 1).page(), body=page.html.encode(), screenshot=b64decode(page.screenshot))


def count(make, seeds):
    """An edit is misplaced if its marks span more than the figure that it is in."""
    totals = Counter()
    for seed in seeds:
        first = make(seed, "")
        for case in (*SHIFTS, *EDITS):
            (reviewed,) = reviews([first, make(seed, case)], module="visual")
            boxes = [(mark.new or mark.old).box for marks in reviewed.verdict.marks.values() for mark in marks]
            is_spread = boxes and max(box.bottom for box in boxes) - min(box.top for box in boxes) > 300
            fault = ("missed" if not boxes else is_spread and "misplaced") if case in EDITS else boxes and "false alarm"
            totals.update(["edits" if case in EDITS else "shifts", *([fault] if fault else [])])
            if fault:
                print(f"  seed {seed}, {case}: {fault}", flush=True)
    names = ("shifts", "false alarm", "edits", "missed", "misplaced")
    print(f"{make.__name__}:", ", ".join(f"{name} {totals[name]}" for name in names), flush=True)


def time_the_tallest(width):
    def sheet(gap=0, right=0, bar=100, seed=0):
        return Sheet(8000, width, right).prose(3).gap(gap).chart((bar,)).prose(190, seed).page()

    def noise(seed):
        picture = Image.frombytes("RGB", (width // 8, 1000), random.Random(seed).randbytes(width // 8 * 3000))
        return replace(first, screenshot=png_of(picture.resize((width, 8000), Image.Resampling.NEAREST)))

    first = sheet()
    cases = {"one bar": sheet(bar=120), "shifted both ways": sheet(30, 8), "all text new": sheet(seed=1)}
    for name, pages in (*((name, [first, page]) for name, page in cases.items()), ("noise", [noise(0), noise(1)])):
        began = time.process_time()
        reviews(pages, module="visual")
        print(f"{width} by 8000, {name}: {time.process_time() - began:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawn", type=int, default=40, help="seeds of pages that Pillow draws")
    parser.add_argument("--rendered", type=int, default=12, help="seeds of pages that Chromium renders")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    count(drawn, range(arguments.first, arguments.first + arguments.drawn))
    count(rendered, range(arguments.first, arguments.first + arguments.rendered))
    time_the_tallest(1280)
    time_the_tallest(2560)
