"""Reads a response as a `Page`, and works out facts about it. Pure: no network, clock or storage."""
