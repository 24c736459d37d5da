"""Pages that want a key in their address or a password in their body, and that repeat it."""

import html
import json
from urllib.parse import quote_plus

KEY = "sk_dummy/Harbour+key&of=tests"
PASSWORD = 'dummy "pass" & wörd/1'
QUERY = f"api_key={quote_plus(KEY)}"
FORM = f"user=demo&password={quote_plus(PASSWORD)}"
ODD_QUERY = "user=demo&pin=4711&api_key=48151623&token=exp=19~acl=/*~hmac=dummy9f8a7c6b5d4e3f2a1b0c"
SHIPS = ("Albatross", "Bittern", "Cormorant", "Dunlin", "Egret", "Fulmar", "Gannet", "Heron", "Ibis", "Jay", "Kite")
DAYS = ("Tuesday", "Friday", "Monday")


def assert_no_secret(*texts):
    """Their letters are the same in every spelling."""
    for text in map(str, texts):
        assert "dummy" not in text


class KeyedSite:
    def __init__(self, site):
        self.site = site

    def documents(self):
        url = self.site.url
        return {
            "notice": {"url": f"{url}/notice?key=PROJ-12&{QUERY}", "module": "diff"},
            "listing": {"url": f"{url}/ships?{QUERY}"},
            "paged": {"url": f"{url}/paged?{QUERY}", "module": {"items": {"pages": 2}}},
            "records": {"url": f"{url}/records?{QUERY}"},
            "feed": {"url": f"{url}/feed?{QUERY}"},
            "sitemap": {"url": f"{url}/sitemap?{QUERY}"},
            "table": {"url": f"{url}/table?{QUERY}"},
            "form": {"url": f"{url}/form", "method": "POST", "body": FORM},
            "json": {"url": f"{url}/json", "method": "POST", "body": json.dumps({"auth": {"password": PASSWORD}})},
            "numbers": {"url": f"{url}/numbers?{ODD_QUERY}", "filters": [{"json": "parcels"}]},
            "block": {"url": f"{url}/block", "method": "POST", "body": f"{FORM}\n"},
            "referred": {"url": f"{url}/referred?{QUERY}", "headers": {"Referer": f"{url}/referred?{QUERY}"}},
        }

    def publish(self, edition, with_old_ship=False):
        """Each edition changes every page once. `with_old_ship` lists again one that has gone since edition 0."""
        site, day, query = self.site, DAYS[edition], html.escape(QUERY)
        text = f"The north crane is out of use, and parcels for the islands leave on {day}."
        notice = f'<h1>Harbour</h1><p>{text}</p><p>Your key is {html.escape(KEY)}. <a href="/map?{query}">Map</a>'
        site.page(notice, f"/notice?key=PROJ-12&{QUERY}")

        def cards(ships):
            return "".join(
                f'<article><h2><a href="/ship/{ship}?{query}">{ship} docks</a></h2>'
                f"<p>The {ship} brings timber and salt, and stays for a week.</p></article>"
                for ship in ships
            )

        ships = SHIPS[edition : edition + 8][::-1]
        site.page(cards(ships + (SHIPS[:1] if with_old_ship else ())), f"/ships?{QUERY}")
        site.page(f'{cards(ships[:4])}<a rel="next" href="/paged?page=2&amp;{query}">Next</a>', f"/paged?{QUERY}")
        site.page(cards(ships[4:]), f"/paged?page=2&{QUERY}")
        records = [{"title": f"{ship} docks", "url": f"{site.url}/ship/{ship}?{QUERY}"} for ship in ships]
        reply = json.dumps({"key": KEY, "ships": records}).replace("/", "\\/")
        site.serve(f"/records?{QUERY}", reply, content_type="application/json")
        self._publish_data(SHIPS[: edition + 8][::-1])
        self._for_members("/form", FORM, f"<h1>Harbour</h1><p>{text}</p><p>You gave {html.escape(PASSWORD)}")
        reply = json.dumps({"given": PASSWORD, "parcels": day}).replace("/", "\\/")
        self._for_members("/json", {"auth": {"password": PASSWORD}}, reply, content_type="application/json")
        reply = json.dumps({"pin": 4711, "api_key": 48151623, "parcels": day})
        site.serve(f"/numbers?{ODD_QUERY}", reply, content_type="application/json")
        self._for_members("/block", f"{FORM}\n", f"<h1>Harbour</h1><p>{text} You gave {html.escape(PASSWORD)}.")
        site.page(notice, f"/referred?{QUERY}")

    def _publish_data(self, ships):
        def each(template):
            return "".join(template.format(ship=ship, link=f"{self.site.url}/ship/{ship}?{QUERY}") for ship in ships)

        items = each("<item><title>{ship} docks</title><link>{link}</link><guid>{link}</guid></item>")
        for path, (content_type, body) in {
            "feed": ("application/rss+xml", f'<rss version="2.0"><channel><title>Ships</title>{items}</channel></rss>'),
            "sitemap": ("application/xml", f"<urlset>{each('<url><loc>{link}</loc></url>')}</urlset>"),
            "table": ("text/csv", "name,link\n" + each("{ship},{link}\n")),
        }.items():
            self.site.serve(f"/{path}?{QUERY}", body, content_type=content_type)

    def _for_members(self, path, wanted, reply, **headers):
        def answer(handler):
            body = self.site.requests[-1].body.decode()
            is_right = (body if isinstance(wanted, str) else json.loads(body)) == wanted
            handler.reply(reply, **headers) if is_right else handler.reply("", 401)

        self.site.routes[path] = answer


def news_of(edition):
    """Part of the title of the one entry that each watch gets."""
    day, ship = DAYS[edition], SHIPS[edition + 7]
    listings = ("listing", "paged", "records", "feed", "sitemap", "table")
    others = ("notice", "form", "json", "numbers", "block", "referred")
    return dict.fromkeys(others, day) | dict.fromkeys(listings, ship)
