"""Decides which tiles were seen well enough to be called clear."""

from edge.vision.gate.gate import Gate

__all__ = ["Gate"]
