"""Building an SD-card image from Raspberry Pi OS Lite or JetPack."""
