"""Collect, train and drive an unseen circuit, in one go."""

from iliar.config.command import run_command
from iliar.config.pipeline import DemoConfig


def main() -> None:
    run_command(DemoConfig, "iliar.workflows.demo:demo")


if __name__ == "__main__":
    main()
