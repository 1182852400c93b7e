"""Write circuits as SDF worlds for Gazebo."""

from iliar.config.command import run_command
from iliar.config.world_schema import WorldFileConfig


def main() -> None:
    run_command(WorldFileConfig, "iliar.workflows.world:write_worlds")


if __name__ == "__main__":
    main()
