"""Follows the content that a selector has lost in a redesign. Start at `healer`."""
