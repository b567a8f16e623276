"""The data folder: the SQLite log, the pictures beside it, and the messages that wait."""
