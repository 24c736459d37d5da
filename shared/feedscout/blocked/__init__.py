"""Recognises what a site sends in place of its page, so that an outage is never a change. Start at `detect`."""
