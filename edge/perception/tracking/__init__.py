"""From boxes to tracks with distances and times to collision."""
