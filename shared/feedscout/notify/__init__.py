"""Notifications: what a message says, and how each service is sent it.

`address` chooses the service, and `sender` sends. When a message is sent is decided in `pipeline/deliver.py`.
"""
