"""Studying, training and measuring the quality gate."""
