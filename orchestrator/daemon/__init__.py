"""`orchestrator serve`: the HTTP API, the page, the metrics, and the process that runs the queue."""
