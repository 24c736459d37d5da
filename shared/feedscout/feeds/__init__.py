"""Writes entries as RSS, Atom and JSON Feed. Pure: the same feed gives the same bytes."""
