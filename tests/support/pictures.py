"""Small PNG files."""

from feedscout.cli.demo_site import png


def square(shade, side=8):
    return png([[(shade, shade, shade)] * side] * side)
