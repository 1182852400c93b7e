"""Write circuits as SDF worlds for Gazebo."""

from iliar.config.command import run_command
from iliar.config.world_schema import WorldConfig


def main() -> None:
    run_command(WorldConfig, "iliar.workflows.world:write_worlds")


if __name__ == "__main__":
    main()
