"""The `feedscout` command."""
