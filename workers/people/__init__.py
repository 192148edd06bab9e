"""Reading what describes a city's people, and writing synthetic ones."""
