"""The stages, and the only code that runs SUMO or reads and writes its files."""
