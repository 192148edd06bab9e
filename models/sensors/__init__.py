"""Physical sensors, their virtual counterparts and the augmented data set."""
