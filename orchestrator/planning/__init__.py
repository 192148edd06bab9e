"""From variants to the steps that they take."""
