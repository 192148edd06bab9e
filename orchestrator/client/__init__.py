"""Handing runs to an engine, here or elsewhere, and following them."""
