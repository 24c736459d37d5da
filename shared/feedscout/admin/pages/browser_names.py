"""Names a browser for the list of sessions. Only this name is stored, and not the header that it is read from."""

# Each browser also claims to be some of those after it, and so does each system.
_BROWSERS = {
    "Edge": ("Edg/", "EdgA/", "EdgiOS/"),
    "Opera": ("OPR/", "OPT/"),
    "Samsung Internet": ("SamsungBrowser/",),
    "Firefox": ("Firefox/", "FxiOS/"),
    "Chrome": ("Chrome/", "CriOS/"),
    "Safari": ("Safari/",),
}
_SYSTEMS = {
    "iPhone": ("iPhone",),
    "iPad": ("iPad",),
    "Android": ("Android",),
    "ChromeOS": ("CrOS",),
    "Windows": ("Windows",),
    "macOS": ("Macintosh",),
    "Linux": ("Linux",),
}


def browser_name(user_agent: str) -> str:
    """Such as "Firefox on Linux". A program that is no known browser goes by its own first word."""
    browser, system = (
        next((name for name, marks in known.items() if any(mark in user_agent for mark in marks)), "")
        for known in (_BROWSERS, _SYSTEMS)
    )
    browser = browser or user_agent.partition("/")[0].replace("Mozilla", "A browser")
    return f"{browser} on {system}" if system else browser
