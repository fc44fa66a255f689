"""What runs in the vehicle."""

VERSION = "0.1.0"
