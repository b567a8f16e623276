"""Training and cross-validation of the papers' methods."""
