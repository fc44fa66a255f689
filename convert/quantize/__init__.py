"""Work on the float TFLite graph: making it easy to quantize, calibrating it, and finding what suffers."""
