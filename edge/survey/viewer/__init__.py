"""The viewer: a web page on loopback, for checking and reviewing a log."""
