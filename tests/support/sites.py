"""Made-up sites: one subject of each kind, in the three ways in which sites mark what stands around it."""

from itertools import cycle, islice

_WORDS = """harbour council garden winter market bridge library school river tower museum station meadow castle orchard
theatre clinic forest island valley chapel square canal"""


def words(count, start=0):
    return " ".join(islice(cycle(_WORDS.split()), start, start + count * 2, 2))


def links(*texts):
    return (
        "<ul>" + "".join(f"<li><a href='/{text.lower().replace(' ', '-')}'>{text}</a></li>" for text in texts) + "</ul>"
    )


SUBJECTS = {
    "policy": "<h1>Terms of hire</h1>"
    + "".join(
        f"<h2>{n}. The {words(1, n)}</h2><p>Whoever hires the {words(2, n)} hall agrees to leave it as it was found, to"
        f" pay for any damage within a month, and to keep the {words(3, n)} doors clear while guests are in.</p>"
        for n in range(1, 22)
    ),
    "answer": "<h1>How do I renew a permit?</h1>"
    + "".join(
        f"<p>Bring your old permit to the {words(2, n)} office, fill in the form at the desk, and wait for the clerk to"
        " stamp it. You can pay by card.</p>"
        for n in range(9)
    ),
    "table": "<h1>River levels</h1><table><tr><th>Gauge<th>District<th>Level<th>Flow"
    + "".join(
        f"<tr><td>{words(2, n).title()} {n}<td>{words(1, n + 3)}<td>{n + 1}.{n % 7} m<td>{n * 13}" for n in range(40)
    )
    + "</table>",
    "people": "<h1>Members of the council</h1>"
    + "".join(
        f"<div class=member><img src=/{n}.jpg><h3>Member for ward {n}</h3><p>Chairs the {words(2, n)} board</div>"
        for n in range(18)
    ),
    "product": """<script type=application/ld+json>{"@type": "Product", "name": "Steel kettle"}</script>
    <h1>Steel kettle</h1><p class=price>€24.00</p><p>In stock</p><button>Add to cart</button>"""
    + "".join(f"<p>It boils a litre in three minutes, and suits any {words(2, n)} kitchen.</p>" for n in range(8)),
}

_MENU = links("Home", "About us", "Services", "Visit", "Press", "Contact")
_FOOTER = links("Privacy", "Accessibility", "Site map") + "<p>© 2026 Borough of Eastmere</p>"
_FRAMES = {
    "landmarks": """{top}<header><a href=/>Eastmere</a><nav>{menu}</nav></header>
    <div><main><article>{subject}</article>{after}</main><aside>{side}</aside></div><footer>{footer}</footer>{end}""",
    "names": """{top}<div id=header><a href=/>Eastmere</a><div class=main-menu>{menu}</div></div>
    <div class=row><div id=content><div class=entry>{subject}</div>{after}</div><div class=sidebar>{side}</div></div>
    <div class=site-footer>{footer}</div>{end}""",
    "bare": """{top}<div class=a1><a href=/>Eastmere</a><div class=b2>{menu}</div></div>
    <div class=c3><div class=d4><div class=e5>{subject}</div>{after}</div><div class=f6>{side}</div></div>
    <div class=g7>{footer}</div>{end}""",
}
MARKUP = tuple(_FRAMES)


def site_page(markup, subject, *, inside="", top="", menu="", after="", side="", footer="", end=""):
    """The other arguments add to each place: `inside` ends the subject, `top` and `end` are the body's edges."""
    body = _FRAMES[markup].format(
        subject=SUBJECTS[subject] + inside,
        menu=_MENU + menu,
        footer=footer + _FOOTER,
        top=top,
        after=after,
        side=side,
        end=end,
    )
    return f"<!doctype html><html lang=en><head><title>Eastmere</title></head><body>{body}</body></html>"
