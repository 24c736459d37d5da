"""The auto module: whichever module suits the page."""

from feedscout.modules.diff import Diff


class Auto(Diff):
    """Choose the module that suits the page. That is diff, for every page."""

    name = "auto"
