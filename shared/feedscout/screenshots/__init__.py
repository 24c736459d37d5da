"""Places a change in a page's screenshots, compares their pixels, and makes the pictures that entries show.

Pillow is imported only when a screenshot is read.
"""
