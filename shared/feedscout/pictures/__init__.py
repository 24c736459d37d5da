"""A page's pictures and other embedded files, and what changed among them. Pure: no network, clock or storage."""
