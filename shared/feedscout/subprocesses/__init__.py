"""Work that `filters.apart` runs in a process of its own.

These files import nothing of feedscout, so that the process starts quickly. A job raises ValueError with a message
for the user.
"""
