"""Extracts the text of a PDF."""

import zlib
from typing import Any

_LITTLE_TEXT = 200
"""Characters. A scanner's stamp or a page number stays under this."""
_BROKEN_WORD = "\ufffe"
"""PDFium's mark for a hyphen at the end of a line, which it joins to the next."""


def pdf_text(body: bytes, max_pages: int) -> str | None:
    """The text, or None if it would not stand for the file: it is scanned, locked, damaged or too long."""
    import pypdfium2

    parts, has_text = [], False
    try:
        document = pypdfium2.PdfDocument(body)
        if len(document) > max_pages:
            return None
        for page in document:
            text = page.get_textpage().get_text_range().replace(_BROKEN_WORD, "-").strip()
            scans = _scans(page) if len(text) < _LITTLE_TEXT else []
            has_text = has_text or bool(text and not scans)
            parts += [text, *scans]
            page.close()
    except pypdfium2.PdfiumError:
        return None
    return "\n".join(parts) if has_text else None


def _scans(page: Any) -> list[str]:
    """A line with a checksum for each picture, if the page is mostly pictures: its content is in them."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    pictures = list(page.get_objects(filter=[FPDF_PAGEOBJ_IMAGE]))
    bounds = [picture.get_bounds() for picture in pictures]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    if covered < page.get_width() * page.get_height() / 4:
        return []
    streams = (bytes(picture.get_data()) for picture in pictures)
    return [f"Picture of {len(stream):,} bytes, checksum {zlib.crc32(stream):,}" for stream in streams]
