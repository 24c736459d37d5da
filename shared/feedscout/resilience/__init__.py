"""Knowing when a page is not the page, and following content that a selector has lost."""
