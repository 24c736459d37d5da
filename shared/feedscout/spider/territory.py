"""Where a crawl begins, and which hosts count as its site."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from feedscout.text.address import host_of, is_public_suffix, origin_of

MAX_FOLDERS = 4

_FILE_HOST = re.compile(
    r"(?:files?|cdn|downloads?|dl|static|assets?|media|docs?|documents|data|content|uploads?|storage|ftp|get"
    r"|releases?|updates?|resources|attachments)-?\d*\.(?P<domain>.+\..+)"
)


def roots_of(file_url: str) -> list[str]:
    """The home pages that a file's host suggests, likeliest first."""
    parts = urlsplit(file_url)
    hosts = [parts.netloc]
    if (found := _FILE_HOST.fullmatch(parts.netloc)) and not is_public_suffix(found["domain"]):
        hosts += [domain_of_host(found["domain"]), f"www.{domain_of_host(found['domain'])}"]
    return [f"{parts.scheme}://{host}/" for host in hosts]


def folders_of(file_url: str) -> list[str]:
    """The folders that hold a file, innermost first, without the root."""
    names = urlsplit(file_url).path.split("/")[1:-1]
    folders = [f"{origin_of(file_url)}/{'/'.join(names[:end])}/" for end in range(len(names), 0, -1)]
    return folders[:MAX_FOLDERS]


def domain_of_host(host: str) -> str:
    bare = host.removeprefix("www.")
    return bare if not is_public_suffix(bare) else host


def domain_of(url: str) -> str:
    """The host and port, with www or without being the same."""
    return domain_of_host(host_of(url))


def is_within(domains: Iterable[str], url: str) -> bool:
    """Subdomains count, since support.example.org is where example.org keeps its downloads."""
    host = host_of(url)
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)
