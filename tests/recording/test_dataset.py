import json
import os
import shutil
from pathlib import Path

import pytest

from iliar.camera import jpeg
from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from tests.chunks import foreign_chunk, record, sample

STORED = Path(__file__).parents[1] / "stored"


def test_chunks_without_sidecars_load_in_the_order_of_their_numbers(tmp_path):
    for number in (10, 2):
        (tmp_path / f"chunk_{number}.bin").write_bytes(foreign_chunk([sample(number, number)]))
    (tmp_path / "._chunk_2.bin").write_bytes(b"a resource fork")
    dataset = open_dataset([tmp_path])
    assert list(dataset.table.steering_rad) == [2, 10] and dataset.damage == []
    assert dataset.frames(1) == sample(10).frames


def test_the_index_is_built_once_and_notices_changes(tmp_path):
    folder = record(tmp_path, map(sample, range(6)), name='a "b", é', per_chunk=2)
    first, index = open_dataset([tmp_path]), tmp_path / "dataset_index.csv"
    written = index.stat()
    assert open_dataset([tmp_path]).table.equals(first.table)
    assert (index.stat().st_ino, index.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)

    changed = folder / "chunk_00001.bin"
    before = changed.stat()
    changed.write_bytes(foreign_chunk([sample(2, 7.0), sample(3, 8.0)]))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "checksum" in str(open_dataset([tmp_path]).damage[0])
    changed.with_suffix(".json").unlink()
    (folder / "chunk_00000.bin").unlink()
    second = open_dataset([tmp_path])
    assert list(second.table.steering_rad[:2]) == [7, 8] and len(second.table) == 4
    assert second.fingerprint != first.fingerprint

    index.write_bytes(index.read_bytes()[:-20])
    assert open_dataset([tmp_path]).table.equals(second.table)


def test_another_programs_index_is_left_alone(tmp_path):
    record(tmp_path, map(sample, range(3)))
    theirs = tmp_path / "dataset_index.csv"
    for _ in range(2):  # the second time it has replaced ours
        theirs.write_text("file,offset\nchunk_0.bin,4008\n")
        assert len(open_dataset([tmp_path]).table) == 3
        assert theirs.read_text() == "file,offset\nchunk_0.bin,4008\n"
        theirs.unlink()
        open_dataset([tmp_path])
        assert "picture_crc32" in theirs.read_text()


def test_the_fingerprint_survives_a_move_and_nested_roots_count_once(tmp_path):
    folder = record(tmp_path / "a", map(sample, range(4)))
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    here, there = open_dataset([folder, tmp_path / "a"]), open_dataset([tmp_path / "b"])
    assert here.fingerprint == there.fingerprint and len(here.table) == 4


def test_damage_is_named_and_past_the_limit_refused(tmp_path, caplog):
    folder = record(tmp_path, map(sample, range(40)), per_chunk=20)
    path = folder / "chunk_00001.bin"
    path.write_bytes(path.read_bytes()[:-10])
    dataset = open_dataset([tmp_path])
    assert [*map(str, dataset.damage)] == [f"{path} frame 19: runs past the end of the file"]
    dataset.check_damage(0.05)
    with pytest.raises(UserError, match=r"1 of 40 frames are damaged .*chunk_00001.bin frame 19"):
        dataset.check_damage(0.02)


def test_a_damaged_sidecar_costs_no_frame_and_a_later_one_is_refused(tmp_path):
    sidecar = record(tmp_path, map(sample, range(3))) / "chunk_00000.json"
    sidecar.write_text("{")
    assert len(open_dataset([tmp_path]).table) == 3
    sidecar.write_text(json.dumps({"format_version": 99}))
    with pytest.raises(UserError, match="upgrade iliar"):
        open_dataset([tmp_path])


def test_no_data_says_how_to_get_some(tmp_path):
    with pytest.raises(UserError, match=r"iliar\.collect.*iliar\.convert"):
        open_dataset([tmp_path / "data"])


def test_the_stored_sample_of_version_1_opens_whole(tmp_path):
    dataset = open_dataset([shutil.copytree(STORED / "chunks_v1", tmp_path / "data")])
    assert dataset.damage == [] and dataset.sources == {"collect"}
    assert list(dataset.table.time_s) == [0, 0.05, 0.1]
    assert dataset.table.deliberate_recoveries.all()
    assert dataset.fingerprint == "4c17646b16688123"
    assert dataset.setups[0].symmetric and dataset.setups[0].vehicle.wheelbase_m == 2.65
    assert dataset.table.speed_mps[0] == pytest.approx(10.0)
    assert jpeg.decode(dataset.frames(2).right).shape == (32, 32, 3)
