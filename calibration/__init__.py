"""Everything that runs on the bench: optics, training and scores."""
