#!/bin/busybox sh
# Leaves the system as Raspberry Pi OS's initramfs does: the root read-only, the kernel's file systems mounted.
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /run /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs -o mode=755 tmpfs /run
for module in /modules/*; do insmod "$module"; done
until [ -e /dev/vda2 ]; do sleep 0.1; done
mount -t ext4 -o ro /dev/vda2 /root
init=$(sed -n 's/.* init=\([^ ]*\).*/\1/p' /proc/cmdline)
for folder in proc sys dev run; do mount --move /$folder /root/$folder; done
exec switch_root /root "${init:-/sbin/init}"
