import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.control.base import Controller, Decision
from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.sim.recorded_road import max_offset_m, recorded_roads
from iliar.sim.recovery_trial import fails_to_recover
from iliar.vehicle.messages import Command, State
from iliar.workflows.evaluate import evaluate, with_roads
from tests.chunks import record, sample
from tests.driving import configured, straight
from tests.own_recordings import converted, logged
from tests.training import record as collect


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    return converted(logged(folder / "log", 500), folder / "data")


class Scripted(Controller):
    uses_road = False

    def __init__(self, task, steering_rad):
        super().__init__(task)
        self.steering_rad = steering_rad

    def step(self, observation):
        return Decision(Command(self.steering_rad()))


def replayed(data, overrides=""):
    config, (road, *_) = with_roads(configured(f"sim=replay data.root={data} {overrides}"))
    return config, road, config.build_sim(config.build_world(road, 0))


def test_the_recorded_steering_keeps_to_the_recorded_line_until_the_recording_ends(data):
    config, road, sim = replayed(data)
    labels_rad = open_dataset([data]).table.steering_rad.to_numpy()[road.rows]
    steps = list(drive(sim, Scripted(config.build_task(), lambda: labels_rad[sim.index])))
    assert len(steps) == len(road.rows) > 450 and np.abs(labels_rad).max() > 1
    # With no feedback, the little that it is off at the handover adds up.
    assert max(abs(step.projection.cte_m) for step in steps[:200]) < 0.2
    assert not any(step.departed for step in steps)


def test_a_car_that_goes_straight_is_put_back_each_time_that_it_is_a_metre_off(data):
    config, _, sim = replayed(data)
    steps = drive(sim, Scripted(config.build_task(), lambda: 0.0))
    offsets_m, departed = np.array([(sim.offset_m, step.departed) for step in steps]).T
    assert departed.sum() > 2 and (departed == (np.abs(offsets_m) > 1)).all()
    assert np.abs(offsets_m[1:][departed[:-1] == 1]).max() < 1e-9


@pytest.mark.parametrize("steers_back", [False, True])
def test_a_recovery_trial_tells_who_comes_back_and_leaves_the_replay_as_it_was(data, steers_back):
    def replay(with_trials):
        config, road, sim = replayed(data, "controller=pure_pursuit")
        circling = Scripted(config.build_task(), lambda: 3.0)
        driver = config.build_controller(road) if steers_back else circling
        offsets_m, failures = [], []
        for step in drive(sim, driver, start_m=0.0, disturb=swerve):
            if step.departed and with_trials:
                failures.append(fails_to_recover(sim, driver, step))
            offsets_m.append(sim.offset_m)
        return offsets_m, failures

    def swerve(command, _):
        return command._replace(steering_rad=command.steering_rad + 1.5)

    offsets_m, failures = replay(with_trials=True)
    assert offsets_m == replay(with_trials=False)[0]
    # The recording may end before the last trial does.
    assert set(failures[:-1]) == {not steers_back}


def test_the_limit_shrinks_with_the_car():
    assert max_offset_m(configured("vehicle.wheelbase_m=4").vehicle) == 1
    assert max_offset_m(configured("vehicle=small_car").vehicle) == 1 / 16
    assert max_offset_m(configured("vehicle.wheelbase_m=0.53").vehicle) == pytest.approx(0.2)


def test_a_car_that_strays_sees_the_road_as_the_true_simulator_shows_it_from_there(tmp_path):
    collect(tmp_path, "circuit=circuit1 frames=80 episode_frames=80 noise=none variety=0 "
            "camera.width_px=96 camera.height_px=96")  # fmt: skip
    config, road, sim = replayed(tmp_path)
    x_m, y_m, heading_rad = road.poses[0]
    place_m = State(x_m, y_m, heading_rad).to_world_frame(0.9j)
    strayed = State(place_m.real, place_m.imag, heading_rad + 0.06)
    recorded = sim.frames()
    sim.place(strayed)
    true = configured().build_sim(config.build_world(load_circuit("circuit1"), 0))
    true.place(strayed)

    def error(frames, view):
        seen, wanted = (jpeg.decode(each[view]).astype(float) for each in (frames, true.frames()))
        return np.abs(seen - wanted)[46:66, 20:76].mean()

    assert all(error(sim.frames(), view) < 0.7 * error(recorded, view) for view in range(3))


def test_evaluate_drives_an_expert_through_it_with_the_recorded_car(data, tmp_path):
    keys = f"sim=replay data.root={data} out={tmp_path} workers=1 vehicle.latency_s=0"
    metrics = evaluate(configured(f"controller=pure_pursuit {keys}"))
    assert metrics["finished"] and metrics["departures"] == 0 and metrics["cte_rms_m"] < 0.15
    assert metrics["circuits"][0]["circuit"].endswith("-499")


def test_data_that_noise_pushed_is_replayed_along_the_experts_line(tmp_path):
    collect(tmp_path, "circuit=circuit1 frames=200 episode_frames=200")
    _, road, _ = replayed(tmp_path)
    circuit = load_circuit("circuit1")

    def farthest_m(poses):
        return max(abs(circuit.locate(*pose).cte_m) for pose in poses[::10])

    assert farthest_m(road.line_poses) < 0.01 < 0.2 < farthest_m(road.poses)


def test_standstills_and_frames_that_are_not_chosen_are_left_out(tmp_path):
    samples = [sample(n, 0.0) for n in range(300)]
    for n in range(50, 150):
        samples[n] = samples[n]._replace(measurements=samples[n].measurements._replace(speed_mps=0))
    record(tmp_path, samples, setup=configured().build_task().setup)
    first, second = recorded_roads(open_dataset([tmp_path]), ~np.isin(range(300), range(200, 220)))
    assert first.rows.tolist() == [*range(50), *range(150, 200)] and second.rows[0] == 220
    assert np.diff(first.time_s) == pytest.approx(0.05)


def test_what_cannot_be_replayed_is_refused_with_the_reason(tmp_path):
    record(tmp_path, [sample(n) for n in range(20)])
    with pytest.raises(UserError, match="never drives for"):
        replayed(tmp_path)
    config = configured("sim=replay")
    with pytest.raises(UserError, match="sim=builtin"):
        config.build_sim(config.build_world(straight(), 0))
