"""Notifications: what a message says, and how each service is sent it. `services` chooses the service for an address.

When a message is sent, and how often, is the pipeline's business: see `pipeline/deliver.py`.
"""
