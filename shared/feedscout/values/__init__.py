"""Reads the one number, price or stock state that a page shows. Start at `finding`."""
