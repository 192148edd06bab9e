"""The science, on arrays and tables. Nothing here knows SUMO or Ray."""
