import pytest

from edge.runtime.health import read_health

ZONE, SUPPLY, COOLER = "class/thermal/thermal_zone", "class/hwmon/hwmon1", "class/thermal/cooling_device0"
PI = {f"{ZONE}0/type": "cpu-thermal", f"{ZONE}0/temp": "61350", f"{SUPPLY}/name": "rpi_volt"}
FLAGS = "devices/platform/soc/soc:firmware/get_throttled"
JETSON = {
    f"{ZONE}0/type": "cpu-thermal", f"{ZONE}0/temp": "48000", f"{ZONE}1/type": "PMIC-Die", f"{ZONE}1/temp": "100000",
    f"{ZONE}2/type": "soc0-thermal", f"{ZONE}2/temp": "", f"{COOLER}/type": "cpufreq-cpu0", f"{COOLER}/cur_state": "0",
}  # fmt: skip


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, (None, False, False)),
        (PI | {FLAGS: "e0000"}, (61.35, False, False)),
        (PI | {FLAGS: "50005", f"{SUPPLY}/in0_lcrit_alarm": "1"}, (61.35, True, True)),
        (PI | {f"{ZONE}0/temp": "82000"}, (82, True, False)),
        (JETSON, (48, False, False)),
        (JETSON | {f"{COOLER}/cur_state": "3"}, (48, True, False)),
    ],
)
def test_temperature_throttling_and_supply(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    health = read_health(sys=tmp_path)
    assert (health.temperature_c, health.throttled, health.under_voltage) == expected
