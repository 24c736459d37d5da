"""Finds what differs between two texts, and writes it up. `noise` decides which differences count."""
