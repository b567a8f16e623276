"""From labelled pictures to a model folder. Needs the `train` extra."""
