"""A feed reader's list of subscriptions."""

import re
from functools import partial
from html.entities import html5
from typing import Any

from lxml import etree

from feedscout.errors import InputError
from feedscout.importing.job import Job, Reading, job_from, refuse_many
from feedscout.importing.request import put_address
from feedscout.text.strings import printable

_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(\w+;)?")


def read_opml(text: str) -> Reading:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True)
    # Readers write bare ampersands and HTML's entities. A parser that recovers would cut them out of addresses.
    source = _AMPERSAND.sub(_escaped, printable(text.lstrip().replace("\r\n", "\n").replace("\r", "\n")))
    if re.match(r"<!doctype (?:html|netscape)|<html", source, re.IGNORECASE):
        raise InputError("this is a web page or a bookmark file, and not OPML; list its addresses one to a line")
    try:
        root = etree.fromstring(source.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"line {error.lineno}: this is not valid OPML: {error.msg.split(', line')[0]}") from None
    if _name(root) != "opml":
        raise InputError("this is XML, but not OPML; to watch a feed, add its address")
    outlines = [element for element in root.iter(etree.Element) if _name(element) == "outline" and _address(element)]
    refuse_many(len(outlines))
    return Reading("OPML", [job_from(f"line {each.sourceline}", partial(_fill, each)) for each in outlines])


def _escaped(found: re.Match[str]) -> str:
    name = found[1] or ""
    return "".join(f"&#{ord(each)};" for each in html5[name]) if name in html5 else f"&amp;{name}"


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _attribute(element: Any, *names: str) -> str:
    given = {name.lower(): value.strip() for name, value in element.attrib.items()}
    return next((given[name] for name in names if given.get(name)), "")


def _address(element: Any) -> str:
    """A folder may name a site too, but only a leaf is watched for it."""
    return _attribute(element, "xmlurl", "url", *([] if len(element) else ["htmlurl"]))


def _fill(outline: Any, job: Job) -> None:
    job.name(_attribute(outline, "text", "title"))
    if _attribute(outline, "type").lower() == "include":
        raise InputError("it names another OPML file, which is not read; import that one too")
    put_address(job, re.sub(r"(?i)^feed:(?://|(?=http))", "", _address(outline)))
    folders = [each for each in outline.iterancestors() if _name(each) == "outline" and not _address(each)]
    job.tag(_attribute(folder, "text", "title") for folder in reversed(folders))
    job.tag(re.split("[,/]", _attribute(outline, "category")))
