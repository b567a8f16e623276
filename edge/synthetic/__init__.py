"""Drawn concrete, cracks and look-alikes, for the simulator, training and tests."""
