"""The one exception that commands show without a traceback."""


class UserError(Exception):
    """Something the user can fix. The message names the cause and the remedy, in one line."""
