"""Downloading the files that a page embeds."""

import hashlib
from dataclasses import replace

from feedscout.errors import CheckError
from feedscout.fetch import replies
from feedscout.fetch.client import Client
from feedscout.fetch.session import Purpose
from feedscout.model.files import media_type_of, require_file
from feedscout.model.resources import MAX_RESOURCE_MB, Shot, kind_of
from feedscout.model.source import Source

SECONDS_EACH = 10


def retaken(client: Client, page: Source, shot: Shot) -> tuple[Shot, bytes | None]:
    """The shot as it is now, and its bytes unless the site says that they are the same. Raises CheckError."""
    known = shot.resource
    source = replace(page.linking_to(known.url), is_file=True)
    with client.open(source, shot.validators, SECONDS_EACH, Purpose.ASIDE) as stream:
        if stream is None:
            assert known.sha256, "a site can say 'not modified' only of a copy that we hold"
            return shot.taken(known.sha256, known.kind), None
        data = b"".join(stream.chunks(MAX_RESOURCE_MB, f"it is over the size limit of {MAX_RESOURCE_MB} MB"))
        headers, validators = stream.response.headers, replies.validators_of(stream.response)
    if data:
        require_file("", media_type_of(headers.get("content-type")), data)
    elif shot.resource.sha256 not in (None, hashlib.sha256(b"").hexdigest()):
        raise CheckError("the reply is empty")
    return replace(shot.taken(hashlib.sha256(data).hexdigest(), kind_of(data)), validators=validators), data
