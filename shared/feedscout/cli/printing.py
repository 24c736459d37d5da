"""Prints text for people, so that page text never reaches the terminal as control characters."""

from feedscout.text.strings import printable


def say(text: str) -> None:
    print(printable(text), flush=True)
