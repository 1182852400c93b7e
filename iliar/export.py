"""Write a trained network as one ONNX file."""

from iliar.config.command import run_command
from iliar.config.training import ExportConfig


def main() -> None:
    run_command(ExportConfig, "iliar.workflows.export:export")


if __name__ == "__main__":
    main()
