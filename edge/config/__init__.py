"""The typed configuration. Every key has a default, so no file is needed."""

import logging
import os
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from edge.config.alerts import AlertSettings
from edge.config.checking import checked
from edge.config.driver import DriverSettings, SoundSettings
from edge.config.page import PageConfig
from edge.config.section import Section
from edge.config.storage import StorageConfig
from edge.config.toml_text import read_tables, toml_text, was_written
from edge.config.unit import BudgetConfig, CameraConfig, ParkingConfig, RoadConfig
from edge.errors import UserError

__all__ = [
    "BudgetConfig", "CameraConfig", "Config", "ParkingConfig", "RoadConfig",
    "config_path", "load_config", "overridden", "salvage_config", "to_toml",
]  # fmt: skip

FORMAT = 1


class Config(Section, frozen=True):
    format: Annotated[int, Meta(ge=1, le=FORMAT)] = FORMAT
    road: RoadConfig = RoadConfig()
    cabin: CameraConfig = CameraConfig()
    alerts: AlertSettings = AlertSettings()
    driver: DriverSettings = DriverSettings()
    sound: SoundSettings = SoundSettings()
    storage: StorageConfig = StorageConfig()
    parking: ParkingConfig = ParkingConfig()
    budget: BudgetConfig = BudgetConfig()
    page: PageConfig = PageConfig()


def config_path(given: Path | None) -> Path | None:
    """An installed unit names its file in DASHWATCH_CONFIG, whether or not the owner has written one."""
    installed = os.environ.get("DASHWATCH_CONFIG", "")
    return given or (Path(installed) if installed and was_written(Path(installed)) else None)


def load_config(path: Path | None = None) -> Config:
    path = config_path(path)
    if path is None:
        if named := os.environ.get("DASHWATCH_CONFIG"):
            logging.getLogger(__name__).warning("%s does not exist, so the defaults are used", named)
        return Config()
    config, problems = salvage_config(path)
    if problems:
        raise UserError(problems[0])
    return config


def salvage_config(path: Path) -> tuple[Config, list[str]]:
    """All that is sound in a file, and what is not. One typing error must not undo the owner's other choices."""
    tables, unreadable = read_tables(path)
    config, invalid = checked(tables, Config)
    return config, [f"{path}: {problem}" for problem in unreadable + invalid]


def overridden(config: Config, table: str, **keys: Any) -> Config:
    """With the keys that are not None, such as a command's options, checked as a file's would be."""
    tables = msgspec.to_builtins(config)
    tables[table] |= {key: value for key, value in keys.items() if value is not None}
    config, problems = checked(tables, Config)
    if problems:
        raise UserError(problems[0])
    return config


def to_toml(config: Config) -> str:
    return toml_text(msgspec.to_builtins(config))
