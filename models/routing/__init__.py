"""Routes for trips, on empty roads or under the load that the trips themselves cause."""
