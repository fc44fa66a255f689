"""The board's temperature, throttling and supply, from sysfs."""

import os
import shutil
from pathlib import Path

from edge.results import Health

SYS = Path("/sys")
# A Pi's firmware throttles from here without telling the kernel's cooling devices.
PI_THROTTLES_C = 80
# The bits of a Pi's get_throttled that say "now": frequency capped, throttled, soft temperature limit.
THROTTLED_NOW = 0b1110


def read_health(disk: Path | None = None, sys: Path = SYS) -> Health:
    zones = [zone for zone in sys.glob("class/thermal/thermal_zone*") if _is_processor(_text(zone / "type"))]
    degrees = [int(text) / 1000 for zone in zones if (text := _text(zone / "temp")).lstrip("-").isdecimal()]
    temperature_c = max(degrees, default=None)
    supplies = [one for one in sys.glob("class/hwmon/hwmon*") if _text(one / "name") == "rpi_volt"]
    firmware = [_text(path) for path in sys.glob("devices/platform/soc*/*firmware/get_throttled")]
    coolers = [one for one in sys.glob("class/thermal/cooling_device*") if "cpufreq" in _text(one / "type")]
    return Health(
        temperature_c,
        throttled=any(int(flags or "0", 16) & THROTTLED_NOW for flags in firmware)
        or any(_text(cooler / "cur_state") not in ("", "0") for cooler in coolers)
        or bool(supplies and (temperature_c or 0) >= PI_THROTTLES_C),
        under_voltage=any(_text(supply / "in0_lcrit_alarm") == "1" for supply in supplies),
        resident_mb=resident_mb(),
        disk_free_mb=shutil.disk_usage(disk).free / 1e6 if disk and disk.is_dir() else None,
    )


def resident_mb() -> float | None:
    pages = _text(Path("/proc/self/statm")).split()
    return int(pages[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6 if pages else None


def _is_processor(zone_type: str) -> bool:
    """A Jetson's power chip has a zone that always reads 50 or 100 degrees."""
    return any(word in zone_type.lower() for word in ("cpu", "soc", "tj", "pkg"))


def _text(path: Path) -> str:
    """Empty for a sensor that is absent or powered down."""
    try:
        return path.read_bytes().decode().strip()
    except (OSError, TypeError, AttributeError):  # a read that would block gives None
        return ""
