"""Reads other tools' watch lists and our own into watch documents, and exports ours. No network, clock or storage."""
