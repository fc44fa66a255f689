"""Proving the image builder and the service in QEMU, on a stand-in for Raspberry Pi OS."""
