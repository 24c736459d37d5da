"""Finding a page's main list and reading its items. Pure: no network, clock or storage."""
