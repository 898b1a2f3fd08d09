import csv
import io
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len
from rich.console import Console

from evbench import UsageError
from evbench.contracts.task import Score
from evbench.report import markdown, print_tables, render
from evbench.report.text import plain
from tests.report.example import example
from tests.report.records import record, rows, timed

FORMATS = ["table", "csv", "json", "markdown", "latex", "html"]
NAMES = (
    "a_b&c%",
    "<img src=x onerror=alert(1)>",
    "[bold]x|y[/] :smile: *z* `$#`",
    "=1+1",
    "(\\input{x}) ~^ --\x1b[2J\r\n\u202e",
    "*Zoë τ 事件 🙂",
)
TEXT = "</title></svg>\"'><b id=user>{{ 7*7 }}\\end{table}\x1b]0;x\x07\n# ;@x"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def awkward():
    return example(NAMES, TEXT, classes=NAMES)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)


def from_markdown(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def printed(records, **options):
    console = Console(file=io.StringIO(), width=80, color_system=None, **options)
    print_tables(records, console)
    return console.file.getvalue()


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_gets_through(awkward, format):
    assert not CONTROL.search(render(awkward, format))


@pytest.mark.parametrize("format", FORMATS)
def test_the_order_of_records_does_not_change_the_rows(format):
    records = rows({"a": [0.5, 0.75], "b": [0.25, 0.5], "c": [0.25, 0.5]})
    forward, backward = (render(r, format).replace(",\n", "\n") for r in (records, records[::-1]))
    assert sorted(forward.splitlines()) == sorted(backward.splitlines())


@pytest.mark.parametrize("format", ["table", "markdown", "latex", "html"])
def test_reports_with_nothing_to_show(format):
    assert "No results" in render([], format)
    assert "failed" in render([record("a"), record("floor", 0.5)], format)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [0, 1e-30, -1, 3e38, float("nan")])
def test_extreme_scores_are_drawn(scale):
    outcome = {"curve": [{"epoch": 1, "loss": scale}], "per_sample": {"accuracy": [None, None]}}
    records = rows({"a": [scale, scale / 2], "b": [scale, scale]}, outcome=outcome)
    html = render([*records, timed("a", 1e-9), timed("b", 1e9)], "html")
    assert not re.search(r"\b(nan|inf)\b", html)


def test_an_unknown_format_is_refused():
    with pytest.raises(UsageError, match="Did you mean html"):
        render([], "htm")


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_terminal_cuts_nothing(awkward, is_terminal):
    long_name = "event-stack:" + "x" * 120
    records = [*awkward, record(long_name, 0.123)]
    output = printed(records, force_terminal=is_terminal)
    for name in [*NAMES, long_name]:
        assert f"\n{plain(name)}  " in output
    assert set(render(records, "table").split()) == set(output.split())


def test_a_wide_table_continues_below():
    scores = [Score("accuracy", 0.5, f"indoor_flying{index}") for index in range(9)]
    records = rows({"a": [0.9, 0.8], "事件": [0.7, 0.8]}, outcome={"scores": scores})
    output = printed(records, force_terminal=True)
    assert max(map(cell_len, output.splitlines())) <= 80
    assert output.count("0.500 ± 0.000") == 18


def test_csv_holds_no_formula_and_keeps_its_numbers(awkward):
    records = [*awkward, *(record(name, -0.25) for name in ["+1", "-1", "@x", " =1", "\t=1"])]
    table = list(csv.DictReader(io.StringIO(render(records, "csv"))))
    texts = {text for row in table for name, text in row.items() if name != "value"}
    pieces = {piece.strip()[:1] for text in texts for piece in text.split(";")}
    assert not pieces & set("=+-@")
    assert {"'=1+1", "a_b&c%"} <= texts
    assert "-0.25" in {row["value"] for row in table}


def test_json_keeps_names_and_values_exactly():
    table = json.loads(render([record(name, 1 / 3) for name in NAMES], "json"))
    assert {(row["representation"], row["value"]) for row in table} == {(n, 1 / 3) for n in NAMES}


def test_markdown_shows_names_as_text(awkward):
    page = from_markdown(render(awkward, "markdown"))
    assert set(map(plain, NAMES)) <= set(page.texts)
    ours = {"h2", "h3", "p", "strong", "table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert {tag for tag, _ in page.tags} == ours


@given(st.text("ab1 _*`[]()<>&#|~\\!-+.:;=\n", min_size=1).filter(str.strip))
def test_markdown_escaping_round_trips(text):
    page = from_markdown(markdown.escape(text))
    assert (page.tags, "".join(page.texts).strip()) == ([("p", {})], plain(text).strip())


def test_html_shows_names_as_text_and_loads_nothing(awkward):
    page, ordinary = Page(render(awkward, "html")), Page(render(example(), "html"))
    assert set(map(plain, [*NAMES, TEXT])) <= set(page.texts)
    assert {tag for tag, _ in page.tags} == {tag for tag, _ in ordinary.tags}
    for _, attributes in page.tags:
        assert attributes.get("id") != "user"
        assert "onerror" not in attributes
        assert attributes.get("src", attributes.get("href", "#")).startswith(("data:", "#"))


def test_html_has_every_kind_of_figure():
    assert {
        "accuracy against encoding time",
        "Pareto front",
        "Validation while training",
        "accuracy under jitter",
        "Confusion matrix of evrep",
        "Predictions",
        "Each representation of one sample",
        "Test CPU (cpu, threads: 1)",
    } <= {
        *(page := Page(render(example(), "html"))).texts,
        *(a.get("aria-label") for _, a in page.tags),
    }


@pytest.mark.parametrize("details", [{"confusion": "x"}, {"confusion": [[-1, 0, 1]]}])
def test_details_of_another_shape_cost_only_their_figure(details, caplog):
    html = render([record("a", 0.875, outcome={"details": details})], "html")
    assert "0.875" in html
    assert "no confusion matrix for 'a'" in caplog.text


def test_latex_marks_best_and_second():
    latex = render(rows({"a_b&c%": [0.9], "b": [0.8], "c": [0.7], "floor": [0.95]}), "latex")
    assert "a\\_b\\&c\\% & \\textbf{0.900} \\\\\nb & \\underline{0.800} \\\\\nc & 0.700" in latex
    assert "\\midrule\nfloor & 0.950" in latex


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex with booktabs, and pdftotext",
)
def test_latex_compiles(awkward, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{preamble}\n{render(awkward, 'latex')}\\end{{document}}\n")
    options = {"cwd": tmp_path, "capture_output": True, "text": True, "errors": "replace"}
    result = subprocess.run(["pdflatex", "-interaction=nonstopmode", "a.tex"], **options)
    assert result.returncode == 0, result.stdout
    text = subprocess.run(["pdftotext", "a.pdf", "-"], **options).stdout
    # LaTeX's default font draws an underscore as a rule.
    assert re.search("a.?b&c%", text)
    assert "<img src=x onerror=alert(1)>" in text
