"""Puts the values of a watch's secrets into its address and body, as a request is sent.

Everywhere else a request has a mask for each secret of the address, and a numbered reference for each of the body.
"""

import html
import json
import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, quote_plus

from feedscout.model.credentials import MASK, InlineSecret
from feedscout.model.inline_secrets import REFERENCE, leads_in
from feedscout.model.source import Source
from feedscout.text.address import is_same_origin


class InlineValues:
    def __init__(self, secrets: Sequence[InlineSecret]) -> None:
        self._secrets = secrets
        self._in_body = {str(n): each for n, each in enumerate((each for each in secrets if each.lead is None), 1)}
        self._redirects: dict[str, str] = {}

    def remember(self, masked: str, url: str) -> None:
        """Notes the address that the site itself gave, so that it gets back exactly that."""
        if masked != url:
            self._redirects[masked] = url

    def were_handed_to(self, url: str) -> bool:
        """The site has itself put them into a redirect to this origin, so there is nothing left to withhold."""
        return any(is_same_origin(given, url) for given in self._redirects.values())

    def filled(self, hop: Source) -> Source:
        body = hop.body and REFERENCE.sub(self._for_body, hop.body)
        return replace(hop, url=self.address(hop.url), body=body)

    def address(self, url: str) -> str:
        """Links that a page made of the watch's address, as to its next page, get the secrets too."""
        if url in self._redirects or not self._secrets:
            return self._redirects.get(url, url)
        filled, *pieces = url.split(MASK)
        unused = list(self._secrets)
        for lead, piece in zip(leads_in(url), pieces, strict=False):
            escape = quote_plus if "?" in filled else quote
            if secret := next((each for each in unused if each.lead == lead), None):
                unused.remove(secret)
            elif len({each.value for each in self._secrets}) == 1:
                secret = self._secrets[0]
            filled += (escape(secret.value, safe="" if "?" in filled else ":@") if secret else MASK) + piece
        return filled

    def are_in_body(self, hop: Source) -> bool:
        return any(name in self._in_body for name in REFERENCE.findall(hop.body or ""))

    def _for_body(self, reference: re.Match[str]) -> str:
        secret = self._in_body.get(reference[1])
        return _escaped(secret) if secret else reference[0]


def _escaped(secret: InlineSecret) -> str:
    value = secret.value
    match secret.escaping:
        case "json":
            return json.dumps(value, ensure_ascii=False)[1:-1]
        case "json value":
            return value if re.fullmatch(r"0|-?[1-9][0-9]*", value) else json.dumps(value, ensure_ascii=False)
        case "xml":
            return html.escape(value)
        case "text":
            return value
    return quote_plus(value)
