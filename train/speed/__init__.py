"""Reference speeds, and scoring, calibrating and training against them."""
