import pytest
from actors import write_model
from harness import Bench, colcon_build


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    return colcon_build(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def bench(prefix, tmp_path):
    bench = Bench(prefix, tmp_path)
    yield bench
    bench.close()
    for process in bench.processes:
        print(f"--- {process.name}\n{process.output}")
    assert not [process.name for process in bench.processes if "Traceback" in process.output]


@pytest.fixture
def model(tmp_path):
    """Where the nodes look by default."""
    return write_model(tmp_path / "models/PilotNetResNet.onnx")
