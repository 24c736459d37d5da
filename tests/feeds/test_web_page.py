"""A feed's web page."""

from dataclasses import replace

from selectolax.lexbor import LexborHTMLParser

from feedscout.feeds.formats import web_page_of
from feedscout.feeds.render import render
from feedscout.feeds.web_page import as_web_page
from feedscout.model.watch import WatchRef
from feedscout.service.account import FeedChoice
from feedscout.service.doctor import examine
from tests.feeds.test_render import PLACE, entry, feed


def test_it_loads_only_its_own_pictures_and_an_open_tag_ends_with_its_entry():
    html = (
        '<img src="feedscout:files/a/b.png" alt="Plan"><img src="https://cdn.example/x.png" alt="<Oar>"><ul><li><b>Open'
    )
    entries = replace(entry("a"), news=replace(entry("a").news, html=html)), entry("b")
    page = LexborHTMLParser(as_web_page(render(feed(*entries), "json", *PLACE)))
    assert [each.attrs["src"] for each in page.css("[src]")] == ["../../files/a/b.png"]
    assert page.css_first('a[href="https://cdn.example/x.png"]').text() == "Picture: <Oar>"
    assert [len(each.css("b")) for each in page.css("main > article")] == [1, 0]


def test_on_aws_it_is_stored_beside_the_feed_and_moves_and_goes_with_it(aws):
    aws.save()
    for fare in (2, 3):
        aws.site.page(f"<p>Fare {fare}")
        aws.fire()
    account = aws.account()
    for choice in (FeedChoice(), FeedChoice("w")):
        old = web_page_of(account.feed_url(choice))
        account.rotate(choice)
        new = web_page_of(account.feed_url(choice))
        assert (aws.download(old), "Fare 2 → 3" in aws.download(new).decode()) == (None, True)
    assert aws.s3.head_object(Bucket="bucket", Key=new.split("/", 3)[3])["ContentType"] == "text/html; charset=utf-8"
    account.remove(["w"])
    assert aws.download(new) is None


def test_a_feed_of_an_earlier_release_gets_its_page_at_the_next_check(aws):
    aws.save()
    aws.site.page("<p>Fare 2")
    aws.fire()
    page, before = web_page_of(aws.show()["feed_url"]), aws.feed()
    aws.backend.store.state(WatchRef("default", "w")).update(lambda state: replace(state, has_page=False))
    aws.backend.bucket.delete([page.split("/", 3)[3]])
    aws.add_dead_letter_queues()
    assert examine(aws.backend) == []
    aws.fire()
    assert (b"Now watching" in aws.download(page), aws.feed()) == (True, before)


def test_a_pictures_heading_is_not_repeated_and_addresses_break_at_slashes():
    address = "https://a.example/maps/plan.png"
    html = f'<p><strong>Picture changed: Plan</strong><br><a href="{address}" title="a>{address}">{address}</a></p>'
    told = replace(entry("a"), news=replace(entry("a").news, title="Picture changed: Plan", html=html))
    article = LexborHTMLParser(as_web_page(render(feed(told), "json", *PLACE))).css_first("article")
    link = article.css_first(".told a")
    assert (article.text().count("Picture changed"), link.attributes) == (1, {"href": address, "title": f"a>{address}"})
    assert link.inner_html == "https://a.example/<wbr>maps/<wbr>plan.png"
