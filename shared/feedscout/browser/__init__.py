"""Renders one page in Chromium, in a process of its own and behind a proxy. `process.render` is the way in."""
