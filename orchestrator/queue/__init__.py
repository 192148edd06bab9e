"""What a home remembers of its runs: those that wait, their inputs, their logs and how they ended."""
