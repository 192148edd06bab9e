"""From people to the car trips of their day."""
