"""Getting dashwatch onto a board: the service, the installer, the SD-card image and flashing."""
