"""The [page] table: the aiming page that the daemon serves to a phone."""

from typing import Annotated

from msgspec import Meta

from edge.config.section import Section


class PageConfig(Section, frozen=True):
    enabled: bool = False
    """Serve the aiming page."""
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    """The address to listen on. "0.0.0.0" lets a phone connect, with the unit's token."""
    port: Annotated[int, Meta(ge=0, le=65535)] = 8420
    """0 picks a free port."""
    token: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{12,200}\Z")] | None = None
    """Your own token, of at least 12 letters, digits, - or _. Without it the unit makes one. It is never logged."""
