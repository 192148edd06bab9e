"""Schematic cities: road networks generated from a short description of a real one."""
