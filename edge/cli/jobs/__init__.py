"""The jobs of `edge-capture`. Each module's `run` builds its parts from the config; False means a failure."""

DEFAULT_SURVEY = "default"
