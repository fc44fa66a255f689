"""Calling the frameworks, which print pages when they succeed and raise anything when they fail."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from warnings import catch_warnings, simplefilter

from edge.errors import UserError
from edge.perception.native_output import STDERR, STDOUT, silenced

CAUSE_LENGTH = 400


@contextmanager
def library_call(failure: str) -> Iterator[None]:
    """Keeps the call quiet, and turns its exception into one line that starts with `failure`."""
    unread = io.StringIO()
    try:
        with silenced(STDOUT), silenced(STDERR), redirect_stdout(unread), redirect_stderr(unread), catch_warnings():
            simplefilter("ignore")
            yield
    except (UserError, ModuleNotFoundError):
        raise
    except Exception as error:
        raise UserError(f"{failure}: {textwrap.shorten(f'{type(error).__name__}: {error}', CAUSE_LENGTH)}") from error
