import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evbench
from evbench import Events

CLEAN = Events([96, 127, 4], [133, 171, 160], [3811, 3820, 1_003_836], [0, 1, 0])
ROWS = "0.003811 96 133 0\n0.003820 127 171 1\n1.003836 4 160 0\n"
MICROSECONDS = "96,133,3811,0\n127,171,3820,1\n4,160,1003836,0\n"


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return evbench.read(tmp_path / "a.csv", **options)

    return read


def quoted(text):
    return "".join('"' + '","'.join(line.split()) + '"\n' for line in text.splitlines())


@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        ROWS.rstrip(),
        MICROSECONDS,
        *(ROWS.replace(" ", mark) for mark in (",", ", ", ";", "\t", "   ", " \t", "|", " ; ")),
        *(ROWS.replace(" ", mark).replace(".", ",") for mark in (";", "\t", " ")),
        *(ROWS.replace("\n", end) for end in ("\r\n", "\r", "\n\n", " \n", " # note\n")),
        quoted("t x y p\n" + ROWS.replace(".", ",")),
        "\ufeffx,y,t,p\n" + MICROSECONDS,
        "X,Y,Timestamp,Polarity\n" + MICROSECONDS.replace("\n", ",\n") + ",,,\n",
        "sep=,\nRun 7 of 2024\n\n# x and y in pixels\nx,y,t,p\n" + MICROSECONDS,
        "A recording of x and y\nDate 2020\n" + ROWS + "% end\n// really\n",
        "Zeit in µs, größer\n".encode("cp1252") + MICROSECONDS.encode(),
        "# t x y p\n" + ROWS,
        "time [s] x y p\n" + ROWS,
        "# the columns are t, y, x and p\n.003811 133 96 0\n.00382 171 127 1\n1.003836 160 4 0\n",
        "p;row;col;t [ms]\n-1;133;96;3,811\n+1;171;127;3,82\n−1;160;4;1003,836\n",
        "t (ns) x y on\n3811000 96 133 false\n3819999 127 171 TRUE\n1003836000 4 160 False\n",
        ',x,y,t_us,p,label\n0,96.0,133,3811,0,"a, b"\n1,127,171,3820,1,\n2,4,160,1003836,0,c\n',
        "3.811e-03 9.6e+01 1.33e2 0\n3.82E-3 127 171 1.000000000000000000e+00\n1.003836 4 160 0\n",
        "96,133,0,3811\n127,171,1,3820\n4,160,0,1003836\n",
    ],
)
def test_a_file_as_users_have_it_reads_as_the_clean_one(read, content):
    assert read(content) == CLEAN


def test_a_first_line_of_two_numbers_is_the_sensor(read):
    events = read("240 180\n" + ROWS)
    assert (events.width, events.height, len(events)) == (240, 180, 3)


def test_epoch_times_keep_every_microsecond(read):
    @given(st.integers(10**15, 4 * 10**15 - 1))
    def check(us):
        seconds = f"{us // 10**6}.{us % 10**6:06}"
        for time in (seconds, f"{seconds}000", f"{float(seconds):.18e}", f"{us}", f"{us}000"):
            assert (
                read(f"t,x,y,p\n{time},1,2,1\n", time_unit="s" if "." in time else None).start == us
            )

    check()


@pytest.mark.parametrize(
    ("content", "option", "value", "t"),
    [
        ("1 2 3 1\n2 3 4 0\n", "columns", "xytp", [3, 4]),
        ("7 1 2 3 1\n8 2 3 4 0\n", "columns", "_,x,y,t,p", [3, 4]),
        ("time,u,v,sign\n3,1,2,1\n4,2,3,0\n", "columns", ["t", "x", "y", "p"], [3, 4]),
        ("t,x,y,p\n3.811,1,2,1\n174.156,2,3,0\n", "time_unit", "ms", [3811, 174156]),
        ("t,x,y,p\n1589163147368,1,2,1\n", "time_unit", "ms", [1589163147368000]),
        ("t,x,y,p\n123456.7891,1,2,1\n", "time_unit", "µs", [123457]),
    ],
)
def test_what_is_open_names_the_option_that_settles_it(read, content, option, value, t):
    with pytest.raises(evbench.DataError, match=f"{option}=.*--{option.replace('_', '-')}"):
        read(content)
    assert read(content, **{option: value}).t.tolist() == t


@pytest.mark.parametrize(
    "cell", ["", "nan", "n/a", "#N/A", "#DIV/0!", "1.2.3", "12px", "1e999", "-"]
)
@pytest.mark.parametrize("header", ["", "x,y,t,p\n"])
@pytest.mark.parametrize("line", [0, 2])
def test_a_bad_row_is_never_skipped(read, cell, header, line):
    lines = MICROSECONDS.splitlines()
    lines[line] = cell + lines[line][lines[line].index(",") :]
    with pytest.raises(evbench.DataError, match=f"line {line + 1 + bool(header)}, .* column 1"):
        read(header + "\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("t,x,y,p\n0,003811,96,133,0\n", "line 2.*does not have 4 columns"),
        ("x,y,t,p,score\n1,2,3,1,9\n1,4,1,0\n", "line 3.*does not have 5 columns"),
        ("x,y,t,p\n", "no events"),
        ("x,y,t,p\n1,2,3,7\n", "polarity"),
        ("x,y,t,p\n1.5,2,3,1\n", "not a whole number"),
        ("x,y,t,p\n1,99999,3,1\n", "largest height"),
        ("x,y,t,p\n1,2,1.58916E+15,1\n", "spreadsheet has rounded"),
        ("x;y;t [us];p\n1;2;654;1\n1;2;5.087;1\n", "thousands separators"),
        ("x,y,p,t\n1,2,1,3811\n1,2,1,3820\n1,2,1,38", "cut short"),
        (ROWS.encode("utf-16"), "save the file as UTF-8"),
        (ROWS + "7" * 2**22, "characters"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_a_file_that_cannot_be_trusted_says_why(read, content, message):
    with pytest.raises(evbench.DataError, match=message):
        read(content)


def test_line_numbers_hold_across_blocks(read, small_chunks):
    with pytest.raises(evbench.DataError, match="line 3,002, 'oops'"):
        read("t x y p\n" + ROWS * 1000 + "oops\n")


def test_numpy_default_format(tmp_path):
    np.savetxt(tmp_path / "a.txt", np.stack([CLEAN.x, CLEAN.y, CLEAN.t / 1e6, CLEAN.p], 1))
    assert evbench.read(tmp_path / "a.txt") == CLEAN


@pytest.mark.parametrize(
    ("top", "options", "t"),
    [
        ("# t in ms, x, y, p\n", {}, 3000),
        ("Run 7. Timestamps are in milliseconds\nt,x,y,p\n", {}, 3000),
        ("% time_unit = s\nt,x,y,p\n", {}, 3_000_000),
        ("t [ms],u,v,p\n", {"columns": "txyp"}, 3000),
        ("# exposure time in ms: 5\nt,x,y,p\n", {}, 3),
        ("# time in the lab\nt,x,y,p\n", {}, 3),
        ("# t in ms\nt_us,x,y,p\n", {}, 3),
    ],
)
def test_a_unit_stated_above_the_rows_is_used(read, top, options, t):
    assert read(top + "3,1,2,1\n", **options).start == t


@pytest.mark.parametrize(
    "content",
    [
        ("x,y,t [µs],p\n" + MICROSECONDS).encode("cp1252"),
        "# y x t p\n# x and y are in pixels\n133 96 3811 0\n171 127 3820 1\n160 4 1003836 0\n",
        "# x y t_ms p\n# on a DAVIS 240 x 180\n96 133 3.811 0\n127 171 3.82 1\n4 160 1003.836 0\n",
        "x,y,t,p,note\n96,133,3811,0,the cue is shown\n127,171,3820,1,a;b\n4,160,1003836,0,c\n",
        "\tx\ty\tt\tp\n0\t96\t133\t3811\t0\n1\t127\t171\t3820\t1\n2\t4\t160\t1003836\t0\n",
        "t,x,y,p\n" + ROWS,
    ],
    ids=["Windows µ", "a remark", "a unit and a remark", "notes", "pandas TSV", "two separators"],
)
def test_a_header_holds_whatever_comes_after_it(read, content):
    assert read(content) == CLEAN


@pytest.mark.parametrize("style", [".5g", "16.7e", ".18e"])
def test_dates_in_scientific_notation_need_all_their_digits(read, style):
    times = 1_700_000_000_000_000 + 37 * np.arange(200)
    content = "t,x,y,p\n" + "".join(f"{float(t):{style}},1,2,1\n" for t in times)
    if style == ".18e":
        np.testing.assert_array_equal(read(content).t, times)
    else:
        with pytest.raises(evbench.DataError, match="too few digits"):
            read(content)


def test_a_comment_does_not_stand_in_for_a_header_that_lacks_a_column(read):
    with pytest.raises(evbench.DataError, match="no columns stand for p"):
        read("# source columns: y, x, t, p\nx,y,t,brighter\n" + MICROSECONDS)


def test_a_header_may_be_indented_by_a_tab(read):
    assert read("\tx\ty\tt\tp\n" + MICROSECONDS.replace(",", "\t")) == CLEAN
