#!/bin/sh
export LC_ALL=C

uptime_and_load() {
    awk '{ printf "- Uptime: %d days, %d hours, %d minutes\n", $1 / 86400, $1 % 86400 / 3600, $1 % 3600 / 60 }' /proc/uptime
    awk -v cores="$(getconf _NPROCESSORS_ONLN)" \
        '{ printf "- Load: %s, %s, %s (1, 5 and 15 minutes) on %d cores\n", $1, $2, $3, cores }' /proc/loadavg
}

memory() {
    awk '/^MemTotal:/ { total = $2 } /^MemAvailable:/ { free = $2 }
        END { printf "- Memory: %.1f GiB free of %.1f GiB (%.0f%% used)\n", free / 2^20, total / 2^20, 100 - 100 * free / total }' /proc/meminfo
}

disks() {
    df -Pk 2>/dev/null | awk '$6 == "/" || ($1 ~ /^\/dev\// && $1 !~ /loop/) {
        if (!seen[$1]++) printf "- Disk %s: %.1f GiB free of %.1f GiB (%s used)\n", $6, $4 / 2^20, $2 / 2^20, $5 }'
}

if [ -r /proc/meminfo ]; then
    uptime_and_load
    memory
else
    echo "- Uptime and load: $(uptime)"
fi
disks
