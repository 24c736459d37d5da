"""Telling noise from change. Pure: no network, clock or storage."""
