"""Fills the HTML templates in web/. Every value is escaped, and styles and scripts are written into the page."""

import time
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from edge.review.words import alert_title, clock, level_name, sentence

WEB = Path(__file__).with_name("web")


def fill_template(template: str, /, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(WEB),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "clock": clock,
        "alert_title": alert_title,
        "level_name": level_name,
        "sentence": sentence,
        "percent": _percent,
        "date": lambda unix_s: time.strftime("%a %d %b %Y, %H:%M %Z", time.localtime(unix_s)),
    }
    return environment.get_template(template).render(inline=_inline, **values)


def _inline(name: str) -> Markup:
    return Markup((WEB / name).read_text(encoding="utf-8"))


def _percent(share: float) -> str:
    """Only all is 100, and only none is 0."""
    return "<1" if 0 < share < 0.005 else ">99" if 0.995 <= share < 1 - 1e-9 else f"{share * 100:.0f}"
