"""Classical methods, to score the network against."""
