from tests.sim import test_contract as contract


class TestGazebo(contract.TestSimulator):
    name = "gazebo"
