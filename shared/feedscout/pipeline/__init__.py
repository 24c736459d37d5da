"""The stages of a check, written against the protocols in `ports`."""
