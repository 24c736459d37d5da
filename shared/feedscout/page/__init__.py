"""Reads a response: HTML as one `Page`, and other text as lines. Start at `page.py`."""
