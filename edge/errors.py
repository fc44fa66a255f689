"""The error that a user can act on."""


class UserError(Exception):
    """Bad input or a missing prerequisite. The message is one line that names the cause, and the fix if there is one."""
