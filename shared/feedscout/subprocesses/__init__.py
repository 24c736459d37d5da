"""Runs work that cannot be interrupted in a child process: `runner` starts it, and `main` is its entry point.

The other files hold the jobs. They import nothing of feedscout, so that the process starts quickly. A job raises
ValueError with a message for the user.
"""
