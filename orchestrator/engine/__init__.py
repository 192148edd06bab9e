"""Carrying runs out on Ray, the same for a command of its own and for the daemon."""
