"""Artifacts: their keys, building them, and how long they are kept."""
