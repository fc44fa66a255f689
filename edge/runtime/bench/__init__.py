"""What a frame costs on this machine, and whether its warnings come in time."""
