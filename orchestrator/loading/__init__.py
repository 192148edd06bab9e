"""From a scenario file and `--set` to checked variants."""
