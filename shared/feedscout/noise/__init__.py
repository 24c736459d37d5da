"""Tells which differences between two versions of a text are noise. Start at `classify`."""
