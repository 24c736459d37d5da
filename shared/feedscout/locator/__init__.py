"""Finds a moved file among its parent page's links. Pure: no network, clock or storage."""
