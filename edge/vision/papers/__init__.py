"""The papers' tile classifiers, built from shared parts. `methods` says which method takes which."""
