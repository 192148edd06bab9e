"""Results in the forms that the report and other programs read."""
