"""The error that a user can act on."""


class UserError(Exception):
    """Bad input or a missing prerequisite. Its one line names the cause, and the fix if there is one."""
