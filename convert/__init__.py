"""From a trained model to a quantized TFLite file that is shown to still work."""
