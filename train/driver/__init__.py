"""Scores the driver monitor on labelled clips and stills."""
