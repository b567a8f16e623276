"""What is done with a log afterwards."""
