"""Pages for the benchmarks: made up, with the bulk of real ones, or read from a folder."""

import random
from pathlib import Path

_SYLLABLES = [a + b for a in "bcdfghklmnprstvw" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]


def real_pages(folder: Path) -> list[bytes]:
    pages = (path.read_bytes() for path in sorted(folder.rglob("*.htm*")))
    return [page for page in pages if b"</body>" in page]


def made_up_page(seed: int, scale: int = 1, *, is_listing: bool = False) -> bytes:
    """About 130 kB at scale 1, of which a fifth is text."""
    chance = random.Random(seed)

    def words(count: int) -> str:
        return " ".join("".join(chance.choices(_SYLLABLES, k=chance.randint(1, 3))) for _ in range(count)).capitalize()

    def link(text: str) -> str:
        path = f"/{text.lower().replace(' ', '-')}"
        return f'<a class="link link--plain" href="{path}" data-track="{chance.getrandbits(64):x}">{text}</a>'

    def boxed(inner: str) -> str:
        return (
            f'<div class="grid__row u-pad"><div class="grid__cell c-{chance.getrandbits(24):x}">{inner}</div></div>\n'
        )

    size = chance.randint(40, 120) * scale
    if is_listing:
        parts = (f"<article><h2>{link(words(7))}</h2>{boxed(f'<p>{words(30)}.</p>')}</article>" for _ in range(size))
    else:
        parts = (boxed(f"<h2>{words(4)}</h2>" * (n % 6 == 0) + f"<p>{words(45)}.</p>") for n in range(size))
    menus = [f"<ul>{''.join(f'<li>{boxed(link(words(2)))}</li>' for _ in range(60))}</ul>" for _ in range(2)]
    script = "".join(f"function f{n}(a){{return a<{n}?'{words(3)}':f{n + 1}(a-1)}}" for n in range(600 * scale))
    style = "".join(f".c-{n:x}{{margin:0 {n % 9}px;color:#{n:06x}}}" for n in range(600 * scale))
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{words(4)}</title><style>{style}</style>'
        f"</head><body><nav>{menus[0]}</nav><main><h1>{words(5)}</h1>{''.join(parts)}</main>"
        f"<footer>{menus[1]}</footer><script>{script}</script></body></html>"
    ).encode()
