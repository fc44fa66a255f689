"""The road network: what it is shown, and what its outputs mean."""
