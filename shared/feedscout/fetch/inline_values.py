"""Puts the values of a watch's secrets into its address and body, as a request is sent.

Everywhere else a request has a mask for each secret of the address, and a numbered reference for each of the body.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from feedscout.fetch.masking import Masker
from feedscout.model.credentials import MASK, InlineSecret
from feedscout.model.escaping import as_sent
from feedscout.model.inline_secrets import REFERENCE, leads_in, names_in
from feedscout.model.source import Source
from feedscout.text.address import is_same_origin


class InlineValues:
    def __init__(self, secrets: Sequence[InlineSecret]) -> None:
        self._in_address = [each for each in secrets if each.lead is not None]
        self._in_body = {str(n): each for n, each in enumerate((each for each in secrets if each.lead is None), 1)}
        self._redirects: dict[str, str] = {}

    def remember(self, masked: str, url: str) -> None:
        """Notes the address that the site itself gave, so that it gets back exactly that."""
        if masked != url:
            self._redirects[masked] = url

    def for_own_origin(self, hop: Source) -> Source:
        body = hop.body and REFERENCE.sub(self._for_body, hop.body)
        return replace(hop, url=self._address(hop.url, self._in_address), body=body)

    def for_other_origin(self, hop: Source) -> Source:
        """It gets only the secrets that the site has itself put into a redirect to it."""
        given = " ".join(url for url in self._redirects.values() if is_same_origin(url, hop.url))
        handed = [each for each in self._in_address if Masker((), [each]).text(given) != given]
        return replace(hop, url=self._address(hop.url, handed))

    def are_in_body(self, hop: Source) -> bool:
        return any(name in self._in_body for name in names_in(hop.body or ""))

    def _address(self, url: str, secrets: Sequence[InlineSecret]) -> str:
        """A link, as to the next page, gets a secret only in the field or after the path that the watch has it in.

        Any other mask may stand for another secret, or have been written by one of the site's visitors.
        """
        if url in self._redirects:
            return self._redirects[url]
        filled, *pieces = url.split(MASK)
        leads = leads_in(url)
        if len(leads) != len(pieces):  # one is in the host
            return url
        for place, (lead, piece) in enumerate(zip(leads, pieces, strict=True)):
            fitting = [each for each in secrets if each.lead == lead][: leads[: place + 1].count(lead)]
            filled += (as_sent(fitting[-1]) if fitting else MASK) + piece
        return filled

    def _for_body(self, reference: re.Match[str]) -> str:
        secret = self._in_body.get(reference[1])
        return as_sent(secret) if secret else reference[0]
