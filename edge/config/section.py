"""What every table of the configuration file derives from."""

from msgspec import Struct


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """Every field has a default. Ranges are `Annotated[float, msgspec.Meta(ge=..., le=...)]`."""
