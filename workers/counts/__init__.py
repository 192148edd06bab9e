"""Reading counts and sensors as cities publish them."""
