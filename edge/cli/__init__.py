"""The commands: parse, wire, call, print."""
