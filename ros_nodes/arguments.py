"""Launch arguments. They travel in the environment, where any text arrives as it was typed."""

import os

from iliar.config.ros import ARGUMENTS


def launch_arguments() -> dict[str, str]:
    return {name: os.environ.get(f"ILIAR_LAUNCH_{name.upper()}", "") for name in ARGUMENTS}
