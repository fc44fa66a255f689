"""From a map of lines to the ego lane on the ground."""
