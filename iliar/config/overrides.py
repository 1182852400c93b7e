"""Overrides as people type them, rewritten as Hydra's grammar needs them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

# The last part of each key that holds paths or names.
PATH_KEY = re.compile(
    r"out|source|replay|runs?|start_from|weights|world|exclude|validation_recordings|sweep"
    r"|photograph|\w*(root|circuit|path|dir|name)"
)
# One value of a list or a sweep: quoted, or else up to a comma that is not inside `${...}`.
ITEM = re.compile(r"""'[^']*'|"[^"]*"|[^\s,\[\]'"](?:(?<=\$)\{[^}]*\}|[^,\[\]])*""")


def prepare(overrides: Sequence[str]) -> list[str]:
    prepared = [_with_paths_quoted(override) for override in overrides]
    # A model to drive with means the autopilot, unless a controller is named.
    keys = [override.partition("=")[0] for override in overrides]
    if "controller.model_path" in keys and "controller" not in keys:
        prepared.insert(keys.index("controller.model_path"), "controller=autopilot")
    return prepared


def _with_paths_quoted(override: str) -> str:
    """Hydra refuses `~/x` and `données`, and reads `2024_05_01` and `1e3` as numbers."""
    key, equals, value = override.partition("=")
    uses_grammar = re.search(r"^\{|^\w+\(|\\", value)  # a dictionary, a function or an escape
    if uses_grammar or not PATH_KEY.fullmatch(re.split(r"[.+~]", key)[-1]):
        return override
    return key + equals + ITEM.sub(lambda item: _as_text(os.path.expanduser(item[0])), value)


def _as_text(item: str) -> str:
    with suppress(HydraException):
        if isinstance(OverridesParser.create().parse_override(f"key={item}").value(), str | None):
            return item
    return QuotedString(item, Quote.single).with_quotes()
