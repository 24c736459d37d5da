"""Made-up screenshots, drawn with Pillow together with the HTML and boxes that a browser would give for them."""

import random
from base64 import b64encode
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from html import escape
from io import BytesIO

from PIL import Image, ImageChops, ImageDraw, ImageFont

from feedscout import URLData
from feedscout.browser.job import Outcome, Rendered
from feedscout.document import parse_watch
from feedscout.modules.review import review
from feedscout.pictures import PictureSource
from tests.support.apps import count_renders

URL = "https://example.org/harbour"
START = datetime(2027, 1, 1, tzinfo=UTC)
FONT = ImageFont.load_default(16)
WORDS = (
    *("ferry", "quay", "tide", "pilot", "berth", "crane", "cargo", "anchor"),
    *("buoy", "channel", "harbour", "night", "west", "repair", "permit", "vessel"),
)
BARS = (120, 60, 150, 90, 30)


class Sheet:
    """A page that is written from the top down. `right` moves its column sideways."""

    def __init__(self, height=800, width=1280, right=0):
        self.image, self.html = Image.new("RGB", (width, height), "white"), []
        self.draw, self.left, self.top = ImageDraw.Draw(self.image), 260 + right, 20

    def element(self, tag, height, inner="", width=760):
        """Gives its top left corner."""
        box = f'data-feedscout-box="{self.left} {self.top} {width} {height}"'
        self.html.append(f"<{tag} {box}>{inner}</{tag.split()[0]}>")
        self.top += height + 16
        return self.left, self.top - height - 16

    def gap(self, height):
        self.top += height
        return self

    def text(self, words, tag="p", inner=None):
        self.draw.text(self.element(tag, 24, inner or escape(words)), words, "black", FONT)
        return self

    def prose(self, lines, seed=0):
        chance = random.Random(seed)
        for _ in range(lines):
            self.text(" ".join(chance.choices(WORDS, k=chance.randint(7, 12))).capitalize() + ".")
        return self

    def card(self, number, title, price):
        inner = f'<h3><a href="/boats/{number}">{title}</a></h3><p>Seen at berth {number}.</p><span>€{price}</span>'
        left, top = self.element('div class="card"', 70, inner)
        self.draw.rectangle((left, top, left + 759, top + 69), outline="grey")
        self.draw.text((left + 10, top + 10), f"{title}\n{price} EUR", "black", FONT)
        return self

    def chart(self, bars=BARS, tag='canvas id="chart"', colour="#36c"):
        left, top = self.element(tag, 200, width=600)
        self.draw.line((left, top + 199, left + 599, top + 199), "black")
        for place, height in enumerate(bars):
            self.draw.rectangle(
                (left + 30 + 100 * place, top + 199 - height, left + 69 + 100 * place, top + 198), colour
            )
        return self

    def map(self, markers=(), seed=0, tag='div id="map"'):
        chance, ground = random.Random(seed), Image.new("RGB", (600, 300), "#dde8d0")
        draw = ImageDraw.Draw(ground)
        for _ in range(25):
            draw.line([(chance.randrange(600), chance.randrange(300)) for _ in range(3)], "#aaa", 2)
        for x, y in markers:
            draw.ellipse((x - 6, y - 6, x + 6, y + 6), "#d22")
        self.image.paste(ground, self.element(tag, 300, width=600))
        return self

    def page(self):
        whole = f'data-feedscout-box="0 0 {self.image.width} {self.top}"'
        html = f"<html {whole}><title>Harbour</title><body {whole}>{''.join(self.html)}</body></html>"
        headers = {"content-type": "text/html; charset=utf-8"}
        return URLData(url=URL, body=html.encode(), headers=headers, fetched_at=START, screenshot=png_of(self.image))


def png_of(image):
    file = BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def reviews(pages, **document):
    """Of each page after the first, an hour apart, as the process stage makes them."""
    watch, past, found = parse_watch({"url": URL, "render": {"screenshot": True}} | document, "default"), None, []
    for hour, page in enumerate(pages):
        page = replace(page.page() if isinstance(page, Sheet) else page, fetched_at=START + timedelta(hours=hour))
        found.append(review(watch, page, past, None, PictureSource(lambda _: [], "files/folder/", hour + 1)))
        past = found[-1].past
    return found[1:]


def opened(data):
    return Image.open(BytesIO(data)).convert("RGB")


def outlined(picture, colour):
    """The box round all that has exactly this colour, or None."""
    red, green, blue = ImageChops.difference(picture, Image.new("RGB", picture.size, colour)).split()
    return ImageChops.lighter(red, ImageChops.lighter(green, blue)).point(lambda value: 255 * (not value)).getbbox()


@dataclass
class Screen:
    """Stands in for a world's browser, and shows whichever sheet it was last given."""

    sheet: Sheet | None = None

    @classmethod
    def of(cls, world):
        world.site.page('<div id="root"></div><script src="/app.js"></script>')
        count_renders(world, screen := cls())
        return screen

    def __call__(self, job):
        page = self.sheet.page()
        screenshot = b64encode(page.screenshot).decode() if job.options.screenshot else None
        return Outcome(page=Rendered(url=job.url, html=page.body.decode(), text="", screenshot=screenshot))
