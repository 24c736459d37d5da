"""The server-rendered pages. They work without scripts, except for clicking in a preview."""
