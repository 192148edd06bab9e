"""Making a simulated day reproduce measured counts. The methods are our own designs."""
