"""Finds a new selector for content that an old one has lost. Pure: no network, clock or storage."""
