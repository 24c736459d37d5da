"""Reads the lists that hold little more than addresses: plain text, and OPML."""

import re
from functools import partial
from html.entities import html5
from typing import Any

from lxml import etree

from feedscout.errors import InputError
from feedscout.importing.job import Job, ParsedFile, check_job_count, job_from
from feedscout.text.strings import printable

_BULLET = re.compile(r"^(?:[-*•+]|\d{1,5}[.)])\s+")
_ADDRESS = re.compile(r"""(?<![\w+.-])[a-z][a-z0-9+]{1,20}://[^\s<>"“”]+|(?<![^\s(<"])www\.[^\s<>"“”]+""", re.I)
_BARE = re.compile(r"(?:[^\s/:.@,;]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?#]\S*)?")
_MAX_LINES_NAMED = 10

_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(\w+;)?")


def is_address(text: str) -> bool:
    """Whether the text is an address, or begins with one that has a scheme."""
    return len(text) < 10_000 and bool(_ADDRESS.match(text) or _BARE.fullmatch(text))


def read_addresses(text: str) -> ParsedFile:
    jobs, skipped = list[Job](), list[str]()
    for number, raw in enumerate(text.splitlines(), start=1):
        line = _BULLET.sub("", raw.strip())
        if not line.strip(",;|-=") or line.startswith(("#", "//")):
            continue
        found = _addresses_in(line)
        check_job_count(len(jobs) + len(found))
        has_words = len(found) == 1 and bool(re.search(r"\w", line.replace(found[0], "")))
        jobs += [job_from(f"line {number}", partial(_fill_from_line, address, has_words)) for address in found]
        skipped += [] if found else [str(number)]
    lines = ", ".join(skipped[:_MAX_LINES_NAMED]) + (" and more" if len(skipped) > _MAX_LINES_NAMED else "")
    return ParsedFile("a list of addresses", jobs, [f"lines with no address were skipped: {lines}"] if skipped else [])


def _addresses_in(line: str) -> list[str]:
    words = [word.strip("\"'") for word in re.split(r"[,;]?\s+", line.rstrip(",;"))]
    if "://" not in line and all(map(is_address, words)):
        return words
    found = []
    for run in _ADDRESS.finditer(line):
        # After a question mark, a second address is part of the first one's query.
        path, mark, query = run[0].partition("?")
        *firsts, last = re.split(r"(?:[,;|]|\]\()(?=https?://)", path, flags=re.IGNORECASE)
        opener = line[run.start() - 1 : run.start()] if run.start() else ""
        last = (last + mark + query).rstrip(",;|")
        closer = ")" if firsts and opener == "[" else {"(": ")", "'": "'", "`": "`", "[": "]"}.get(opener)
        found += [*firsts, last.rpartition(closer)[0] if closer and closer in last else last]
    return found


def _fill_from_line(address: str, has_words: bool, job: Job) -> None:
    job.put_address(address)
    if re.search("[,;|]", address):
        job.note("the comma, semicolon or bar was read as part of the address; columns need a header row with `url`")
    elif has_words:
        job.note("the other words on its line were left out; titles and tags need a CSV file with a header row")


def read_opml(text: str) -> ParsedFile:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True)
    # Readers write bare ampersands and HTML's entities. A parser that recovers would cut them out of addresses.
    source = _AMPERSAND.sub(_escaped, printable(text.lstrip().replace("\r\n", "\n").replace("\r", "\n")))
    if re.match(r"<!doctype (?:html|netscape)|<html", source, re.IGNORECASE):
        raise InputError("this is a web page or a bookmark file, and not OPML; list its addresses one to a line")
    try:
        root = etree.fromstring(source.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"line {error.lineno}: this is not valid OPML: {error.msg.split(', line')[0]}") from None
    if _tag_name(root) != "opml":
        raise InputError("this is XML, but not OPML; to watch a feed, add its address")
    outlines = [each for each in root.iter(etree.Element) if _tag_name(each) == "outline" and _outline_address(each)]
    check_job_count(len(outlines))
    jobs = [job_from(f"line {each.sourceline}", partial(_fill_from_outline, each)) for each in outlines]
    return ParsedFile("OPML", jobs)


def _escaped(found: re.Match[str]) -> str:
    name = found[1] or ""
    return "".join(f"&#{ord(each)};" for each in html5[name]) if name in html5 else f"&amp;{name}"


def _tag_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _attribute(element: Any, *names: str) -> str:
    given = {name.lower(): value.strip() for name, value in element.attrib.items()}
    return next((given[name] for name in names if given.get(name)), "")


def _outline_address(element: Any) -> str:
    """The address to watch, if any. A folder may name a site too, but only a leaf is watched for it."""
    return _attribute(element, "xmlurl", "url", *([] if len(element) else ["htmlurl"]))


def _fill_from_outline(outline: Any, job: Job) -> None:
    job.put_title(_attribute(outline, "text", "title"))
    if _attribute(outline, "type").lower() == "include":
        raise InputError("it names another OPML file, which is not read; import that one too")
    job.put_address(re.sub(r"(?i)^feed:(?://|(?=http))", "", _outline_address(outline)))
    folders = [each for each in outline.iterancestors() if _tag_name(each) == "outline" and not _outline_address(each)]
    job.tag(_attribute(folder, "text", "title") for folder in reversed(folders))
    job.tag(re.split("[,/]", _attribute(outline, "category")))
