#!/bin/sh
# The image's first process. It leaves the root file system read-only, lays writable layers over the
# folders that need them, and hands over to systemd. No failure here may stop the boot.
PATH=/usr/sbin:/usr/bin:/sbin:/bin

say() { echo "dashwatch: $*" >/dev/kmsg; }

# An initramfs has mounted these already.
mountpoint -q /proc || mount -t proc proc /proc
mountpoint -q /sys || mount -t sysfs sysfs /sys
mountpoint -q /dev || mount -t devtmpfs devtmpfs /dev
mountpoint -q /run || mount -t tmpfs -o mode=755 tmpfs /run

root_sys=$(readlink -f "/sys/dev/block/$(mountpoint -d /)")
disk_sys=${root_sys%/*}
data_sys=${root_sys%2}3
disk=/dev/${disk_sys##*/}
data=/dev/${data_sys##*/}

grow_partition() {
    spare_sectors=$(($(cat "$disk_sys/size") - $(cat "$data_sys/start") - $(cat "$data_sys/size")))
    [ "$spare_sectors" -gt 32768 ] || return
    echo ', +' | sfdisk --quiet --no-reread --no-tell-kernel -N 3 "$disk" && partx --update --nr 3 "$disk"
}

check_data() {
    # Status 4 and up: errors that the careful mode would not repair.
    e2fsck -p "$data" || [ $? -lt 4 ] || e2fsck -y "$data"
}

overlay() { # FOLDER LAYERS
    mkdir -p "$1" "$2$1.upper" "$2$1.work" &&
        chmod --reference="$1" "$2$1.upper" &&
        mount -t overlay -o "lowerdir=$1,upperdir=$2$1.upper,workdir=$2$1.work,index=off,xino=off" overlay "$1"
}

if [ -e "$data_sys" ]; then
    grow_partition
    check_data
    # It does nothing once the file system fills the partition, and finishes a growth that was cut short.
    resize2fs -f "$data"
fi
if ! mount -t ext4 -o noatime,nodev,nosuid,errors=remount-ro "$data" /data; then
    # Not formatted anew: its drives may still be rescued on another computer.
    say "the data partition is unusable; warnings work, but nothing is kept"
    mount -t tmpfs -o size=25%,mode=755 tmpfs /data
fi

memory=/run/dashwatch-layers
mkdir -p $memory
mount -t tmpfs -o size=25%,mode=700 tmpfs $memory
mount -t tmpfs -o nosuid,nodev tmpfs /tmp
overlay /var $memory
for folder in /etc /home /root /var/lib/cloud /var/lib/NetworkManager /var/lib/systemd; do
    overlay $folder /data/system || overlay $folder $memory
done
mkdir -p /data/dashwatch /var/lib/dashwatch
mount --bind /data/dashwatch /var/lib/dashwatch

# Once Raspberry Pi Imager's settings are applied, cloud-init would only delay the first warning.
if [ -e /var/lib/cloud/instance/boot-finished ] && [ ! -e /etc/cloud/cloud-init.disabled ]; then
    touch /etc/cloud/cloud-init.disabled
fi

exec /sbin/init "$@"
