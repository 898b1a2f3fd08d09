import pytest

import evbench
from tests.data.toys import opened, sides, source
from tests.layouts import gesture_columns, write_dvs_gesture


def users(splits):
    return [sorted({sample.group for sample in side.samples}) for side in sides(splits)]


def gestures(root, table):
    folder = write_dvs_gesture(root, users=[1], lights=["led"]) / "DvsGesture"
    (folder / "user01_led_labels.csv").write_bytes(table.encode())
    return [(s.label, *s.source) for s in source("dvs-gesture", root=root).listing.samples]


def test_gestures_are_cut_at_their_marks(tmp_path):
    test = opened("dvs-gesture", root=write_dvs_gesture(tmp_path)).test
    assert [sample.label for sample in test.samples[:12]] == [0, 1, 2, 3, 4, 5, 6, 7, 7, 8, 9, 10]
    written = (column[100:199] for column in gesture_columns(24, "fluorescent"))
    assert test[1].events == evbench.Events(*written, 128, 128, 2_000_000, 2_600_000)


@pytest.mark.parametrize("with_lists", [True, False])
def test_the_official_split_is_by_user(tmp_path, with_lists):
    write_dvs_gesture(tmp_path)
    for file in [] if with_lists else list(tmp_path.rglob("trials_*")):
        file.unlink()
    expected = [["user01", "user02"], ["user03"], ["user24", "user25"]]
    assert users(opened("dvs-gesture", root=tmp_path)) == expected


def test_a_random_split_is_by_user_too(tmp_path):
    found = users(opened("dvs-gesture", root=write_dvs_gesture(tmp_path), split="random"))
    assert [*map(len, found)] == [3, 1, 1]


def test_a_recording_in_neither_list_is_counted(tmp_path):
    (write_dvs_gesture(tmp_path) / "DvsGesture/trials_to_test.txt").write_text("user24_led.aedat")
    division = source("dvs-gesture", root=tmp_path).divide()
    assert division.left_out == {"recordings in neither list of trials": 3}


@pytest.mark.parametrize(
    "table",
    [
        "class,startTime_usec,endTime_usec\n1,10,20\n11,30,45\n",
        "\ufeffclass;startTime_usec;endTime_usec;\r\n\r\n11;30;45;\r\n;;;\r\n1;10,0;20;\r\n",
        'Gestures of user 1\n"End" , "START","Class"\n"20","10","1"\n45, 30, 11',
        "1E+00,1.000e+01,20\n1.1e1,30,4.5E+01",
        "# no header\n1 10  20\n11\t30\t45",
    ],
)
def test_the_table_is_read_as_people_save_it(tmp_path, table):
    assert gestures(tmp_path, table) == [(0, 10, 20), (10, 30, 45)]


@pytest.mark.parametrize(
    "row",
    ["12,10,20", "#N/A,10,20", "0,10,20", "1,1.0E+07,2E7", "1,10", "1,10.5,20", "1,10,000,20,000"],
)
def test_a_doubtful_row_is_refused(tmp_path, row):
    with pytest.raises(evbench.DataError, match=r"user01_led_labels\.csv, line 2"):
        gestures(tmp_path, f"class,startTime_usec,endTime_usec\n{row}\n")


def test_a_missing_table_is_named(tmp_path):
    (write_dvs_gesture(tmp_path) / "DvsGesture/user02_led_labels.csv").unlink()
    with pytest.raises(evbench.DataError, match=r"user02_led_labels\.csv, is missing"):
        source("dvs-gesture", root=tmp_path)


def test_a_copy_of_a_test_recording_is_not_trained_on(tmp_path):
    folder = write_dvs_gesture(tmp_path) / "DvsGesture"
    (folder / "user01_led.aedat").write_bytes((folder / "user24_led.aedat").read_bytes())
    division = source("dvs-gesture", root=tmp_path).divide()
    assert division.left_out == {"copies of held-out samples": 12}


def test_a_gesture_past_the_end_of_its_recording_is_refused(tmp_path):
    folder = write_dvs_gesture(tmp_path) / "DvsGesture"
    (folder / "user01_led_labels.csv").write_text("1,900000001,900000002\n")
    with pytest.raises(evbench.DataError, match="no events for gesture user01_led/00"):
        opened("dvs-gesture", root=tmp_path)


def test_lists_that_put_a_user_on_both_sides_are_refused(tmp_path):
    folder = write_dvs_gesture(tmp_path, users=[24]) / "DvsGesture"
    (folder / "trials_to_train.txt").write_text("user24_led.aedat\n")
    (folder / "trials_to_test.txt").write_text("user24_fluorescent.aedat\n")
    with pytest.raises(evbench.DataError, match="both lists of trials name user24"):
        source("dvs-gesture", root=tmp_path)
