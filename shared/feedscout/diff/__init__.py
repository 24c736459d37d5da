"""Finds what differs between two texts, and writes it up. Pure: no network, clock or storage."""
