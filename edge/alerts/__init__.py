"""Warnings, as state machines over results and time."""

from edge.alerts.door import Alerts

__all__ = ["Alerts"]
