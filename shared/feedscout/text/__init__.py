"""Readers of words, numbers, money, dates and addresses, one of each. Pure: no network, clock or storage."""
