"""The command line, and the planning, caching and running of scenarios."""
