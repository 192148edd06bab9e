"""Synthetic people, learnt from a survey."""
