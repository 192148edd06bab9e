"""SUMO's programs and file formats."""
