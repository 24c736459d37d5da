"""Recognises error pages, sign-in pages, bot checks and empty shells. Pure: no network, clock or storage."""
