"""A run's folder: writing it, opening it, matching on it again and comparing two."""
