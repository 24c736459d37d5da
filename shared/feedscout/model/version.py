"""The release number, for packaging, the User-Agent and `--version`."""

VERSION = "0.6.0"
