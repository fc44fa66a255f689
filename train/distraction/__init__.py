"""Trains the activity classifier."""
