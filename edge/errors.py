"""Failures that a user can act on. The commands print them as one line, without a traceback."""


class InputError(Exception):
    """A picture, folder, log or device could not be used. Exit status 1."""


class UsageError(Exception):
    """An option or a config value is wrong. Exit status 2."""
