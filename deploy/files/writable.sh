#!/bin/sh
# Runs one command, or a shell, with the root and boot file systems writable.
set -e
if [ "$(id -u)" != 0 ]; then
    echo "usage: sudo dashwatch-writable [COMMAND...]" >&2
    exit 1
fi
[ $# -gt 0 ] || set -- bash

seal() {
    sync
    mount -o remount,ro /boot/firmware && mount -o remount,ro / ||
        echo "Replaced files are still in use: reboot before the power is cut." >&2
}
trap seal EXIT
trap 'exit 130' INT TERM HUP
mount -o remount,rw /
mount -o remount,rw /boot/firmware
# The package database must reach the card, not the layer in memory over /var.
unshare --mount sh -c 'umount --lazy /var && exec "$@"' sh "$@"
