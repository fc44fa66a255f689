"""How results are put into words, the same in the overlay, the report and the aiming page."""

from typing import Literal, NamedTuple

from edge.results import Driver

Units = Literal["kmh", "mph"]
Tone = Literal["good", "warn", "bad", "quiet"]


class UnitSystem(NamedTuple):
    speed: str
    per_mps: float
    distance: str
    per_m: float


UNITS: dict[Units, UnitSystem] = {
    "kmh": UnitSystem("km/h", 3.6, "km", 1 / 1000),
    "mph": UnitSystem("mph", 3600 / 1609.344, "mi", 1 / 1609.344),
}
_ALERT_TITLES = {
    "collision": "Collision risk",
    "headway": "Too close",
    "phone": "Phone use",
    "unresponsive": "Driver unresponsive",
    "degraded": "Assistance limited",
}


def alert_title(kind: str) -> str:
    return _ALERT_TITLES.get(kind) or kind.replace("_", " ").capitalize()


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def level_name(level: int) -> str:
    return "emergency" if level >= 3 else "warning" if level == 2 else "advice"


def driver_state(driver: Driver) -> tuple[str, Tone]:
    if driver.phone:
        return "Phone in use", "bad"
    if not driver.face:
        return "No face seen", "quiet"
    # A blink leaves the driver attentive, and should not flash red.
    if driver.eyes == "closed" and not driver.attentive:
        return "Eyes closed", "bad"
    if driver.looking_away:
        return "Looking away", "warn"
    if driver.yawning:
        return "Yawning", "warn"
    if driver.attentive is None:
        return "Face seen", "quiet"
    return ("Attentive", "good") if driver.attentive else ("Not attentive", "warn")


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02d}:{second:02d}" if hours else f"{minute}:{second:02d}"


def printable(text: str) -> str:
    """Names come from file systems and devices, and may hold control characters or bytes that are not text."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
