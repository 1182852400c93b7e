import cv2
import numpy as np
import pytest

from iliar.camera import jpeg
from iliar.errors import UserError
from tests.recording.converters.sources import converted, sidecar

FRAME_S = np.arange(20) / 10


def picture(number):
    """Its red tells which frame it is."""
    return np.full((32, 48, 3), (10 * number, 0, 200), np.uint8)


def write_mp4(path, count=20):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, (48, 32))
    for number in range(count):
        writer.write(picture(number)[..., ::-1].copy())
    writer.release()


def write_matroska(path, times_s, display_width=48):
    """OpenCV writes only constant rates and square pixels."""

    def element(name, *parts):
        body = b"".join(part if isinstance(part, bytes) else part.to_bytes(4) for part in parts)
        return bytes.fromhex(name) + (1 << 56 | len(body)).to_bytes(8) + body

    sizes = {"b0": 48, "ba": 32, "54b0": display_width, "54ba": 32}
    video = element("e0", *(element(*each) for each in sizes.items()))
    track = element("ae", element("d7", 1), element("83", 1), element("86", b"V_MJPEG"), video)
    blocks = (
        element("a3", b"\x81", round(1000 * t).to_bytes(2), b"\x80", jpeg.encode(picture(n), 95))
        for n, t in enumerate(times_s)
    )
    parts = (
        element("1549a966", element("2ad7b1", 10**6)),
        element("1654ae6b", track),
        element("1f43b675", element("e7", 0), *blocks),
    )
    path.write_bytes(
        element("1a45dfa3", element("4282", b"matroska")) + element("18538067", *parts)
    )


def write_table(tmp_path, header, *columns):
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    (tmp_path / "drive.csv").write_text("\n".join([header, *rows]))
    return tmp_path / "drive.csv"


def frame_numbers(dataset):
    reds = (jpeg.decode(dataset.frames(i).centre)[..., 0].mean() for i in range(len(dataset.table)))
    return [round(red / 10) for red in reds]


@pytest.fixture
def mp4(tmp_path):
    write_mp4(tmp_path / "drive.mp4")
    return tmp_path / "drive.mp4"


@pytest.mark.parametrize(
    ("header", "first_column", "steering"),
    [
        ("time_s,steering_rad", FRAME_S, FRAME_S),
        ("frame,Steering (deg)", range(1, 21), np.degrees(FRAME_S)),
        ("note,road_wheel_rad", ["dry"] * 20, FRAME_S / 14.8),
        ("timestamp,angle", 1.6e18 + np.arange(96) * 2e7, np.arange(96) / 50),
        ("time_ms,steering", np.arange(9) * 250, np.arange(9) / 4),
        ("time,steering", [f"2024-05-01T10:00:0{t:.1f}" for t in FRAME_S], FRAME_S),
    ],
)
def test_each_frame_gets_the_steering_of_its_time(mp4, caplog, header, first_column, steering):
    table = write_table(mp4.parent, header, first_column, steering)
    dataset = converted(table, "conversion.speed_mps=5", "vehicle.steering_ratio=14.8")
    assert frame_numbers(dataset) == list(range(20))
    assert list(dataset.table.steering_rad) == pytest.approx(FRAME_S, abs=1e-4)
    assert set(dataset.table.speed_mps) == {5} and "disagree" not in caplog.text
    setup = sidecar(dataset).origin.setup
    assert (setup.camera.width_px, setup.camera.height_px, setup.rate_hz) == (48, 32, 10)


def test_a_variable_frame_rate_and_pixels_that_are_not_square(tmp_path):
    times_s = [0, 0.05, 0.1, 0.4, 0.45, 0.9]
    write_matroska(tmp_path / "drive.mkv", times_s, display_width=96)
    rows_s = np.linspace(0, 0.9, len(times_s))
    dataset = converted(write_table(tmp_path, "time_s,steering_rad", rows_s, rows_s))
    assert list(dataset.table.steering_rad) == pytest.approx(times_s)
    assert frame_numbers(dataset) == list(range(6))
    assert jpeg.decode(dataset.frames(0).centre).shape == (32, 96, 3)


@pytest.mark.parametrize(("rows", "frames"), [((5, 12), range(5, 12)), ((0, 40), range(20))])
def test_lengths_that_disagree_are_reported(mp4, caplog, rows, frames):
    rows_s = np.arange(*rows) / 10
    dataset = converted(write_table(mp4.parent, "time_s,steering_rad", rows_s, rows_s))
    assert frame_numbers(dataset) == list(frames)
    assert list(dataset.table.steering_rad) == pytest.approx(np.array(frames) / 10)
    assert f"disagree in length: {len(rows_s)} rows" in caplog.text


def test_the_user_may_say_when_the_video_starts_and_how_wide_it_is_stored(mp4):
    write_table(mp4.parent, "time_s,steering_rad", 100 + np.arange(40) / 10, np.arange(40) / 10)
    dataset = converted(mp4, "conversion.video_start_s=101", "conversion.video_width_px=24")
    assert list(dataset.table.steering_rad) == pytest.approx(1 + FRAME_S)
    assert jpeg.decode(dataset.frames(0).centre).shape == (16, 24, 3)


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("steering_rad", [FRAME_S[:9]], "9 rows and its video 20 frames"),
        ("time_s,steering_rad", [FRAME_S, 50 * FRAME_S], "beyond the vehicle's lock"),
        ("time_s,steering,speed", [FRAME_S, FRAME_S + 5, [30] * 20], "times the tyres' grip"),
        ("time_s,steering_rad,Tempo", [FRAME_S] * 3, "'Tempo' is not understood"),
        ("time_s,steering_rad", [FRAME_S * 1000, FRAME_S], "time_ms"),
        ("time_s,steering_rad", [FRAME_S % 1, FRAME_S], "line 12: the time goes back"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(mp4, header, columns, cause):
    with pytest.raises(UserError, match=cause):
        converted(write_table(mp4.parent, header, *columns))


def test_a_missing_broken_or_cut_off_video(tmp_path):
    table = write_table(tmp_path, "time_s,steering_rad", FRAME_S, FRAME_S)
    with pytest.raises(UserError, match=r"put the video beside it, as drive\.mp4"):
        converted(table)
    video = tmp_path / "drive.avi"
    video.write_text("not a video")
    with pytest.raises(UserError, match="no video that can be read"):
        converted(table)
    write_mp4(video)
    content = video.read_bytes()
    video.write_bytes(content[: (content.index(b"movi") + content.index(b"idx1")) // 2])
    with pytest.raises(UserError, match=r"of 20 frames are damaged .*cut off"):
        converted(table)
