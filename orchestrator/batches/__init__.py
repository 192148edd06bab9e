"""Scenarios that run together on a schedule, and how each batch differs from the one before."""
