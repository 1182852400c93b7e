"""`iliar VERB ...`, the same as `python -m iliar.VERB ...`."""

import importlib
import sys

import iliar

VERBS = {
    "demo": "collect, train and drive an unseen circuit, in one go",
    "collect": "record an expert's driving",
    "convert": "turn another tool's recordings into chunks",
    "audit": "find out what is wrong with recorded data",
    "train": "teach a network to steer like the recordings",
    "export": "write a trained network as one ONNX file",
    "score": "judge a network on a recording, before it meets the car",
    "evaluate": "score laps by an expert or a network",
    "drive": "drive live with the dashboard, by hand or not",
    "latency": "measure a car's command-to-actuation delay from a log",
    "dagger": "let the network drive and the expert correct it",
    "rank": "compare training runs by how they drive",
    "track": "bring MLflow up to date with the runs' folders",
    "world": "write circuits as SDF worlds for Gazebo",
    "prefetch": "download pretrained weights for machines without internet",
}


def main() -> None:
    verb = sys.argv.pop(1) if len(sys.argv) > 1 else "--help"
    if verb in VERBS:
        importlib.import_module(f"iliar.{verb}").main()
    elif verb == "--version":
        print(f"iliar {iliar.__version__}")
    elif verb in ("--help", "-h"):
        print(f"{iliar.__doc__}\n\nUsage: iliar VERB [key=value ...]\n")
        print("\n".join(f"  {name:<10}{purpose}" for name, purpose in VERBS.items()))
        print("\n`iliar VERB --help` shows examples and groups, and `--cfg job` every key.")
    else:
        sys.exit(f"Error: There is no command '{verb}'; choose from {', '.join(VERBS)}.")


if __name__ == "__main__":
    main()
