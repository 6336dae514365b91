"""`Session`, over the models among the examples."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import raddle

MODELS = Path(__file__).parents[2] / "examples" / "models"


@pytest.fixture
def session():
    return raddle.Session(MODELS / "reduce.rad")


def test_importing_needs_neither_torch_nor_triton():
    script = "import raddle, raddle.pytest_plugin, sys; print({'torch', 'triton'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_proof_has_its_assumptions(session):
    report = session.run("launch block = 256; check")
    report.raise_if_refuted()
    assert report.verdict == report[0].checks["race"].verdict == "proved"
    assert "block = 256" in report[0].assumptions


def test_a_refutation_has_a_typed_witness_and_raddles_text(session):
    report = session.run("launch block = 512; check bounds")
    witness = report[0].checks["bounds"].witnesses[0]
    assert (witness.block, witness.buffer, witness.accesses[0].line) == ((512, 1, 1), "tile", 5)
    with pytest.raises(raddle.RefutedError, match=r"tile\[256\] is out of bounds"):
        report.raise_if_refuted()


def test_settings_last_and_queries_are_not_asked_again(session):
    session.run('launch block = 64 // ; check\ntest "a; b": check race\ndef last(a) =\n  a.index == 63')
    session.run("assume n > 0\n  && n < 9; kernel reduce { launch block = 8; check race }")
    (answer,) = session.run("max a.index for a: store in tile where last(a)")
    assert (answer.answer, answer.value) == ("exact", 63)
    assert "n < 9" in answer.assumptions


def test_an_imported_file_is_answered_once(session, tmp_path):
    (tmp_path / "shared.rad").write_text("launch block = 32\ncheck race\n")
    assert [it.kind for it in session.run(f'import "{tmp_path}/shared.rad"')] == ["check"]
    assert [it.value for it in session.run("max a.index for a: store in tile")] == [31]


def test_an_error_carries_the_diagnostic_and_changes_nothing(session):
    with pytest.raises(raddle.RaddleError, match=r"(?s)no parameter called `m`.*the parameters are input, out, n"):
        session.run("launch block = 512; assume m < 5")
    assert "block = 512" not in session.run("assumptions")[0].text


def test_a_missing_file_or_binary_is_an_error(monkeypatch):
    with pytest.raises(raddle.RaddleError, match=r"absent\.cu"):
        raddle.Session("absent.cu")
    monkeypatch.setenv("RADDLE_BINARY", "absent-raddle")
    with pytest.raises(raddle.RaddleError, match="cannot run absent-raddle"):
        raddle.Session(MODELS / "reduce.rad")


def test_reports_and_pictures_display_in_a_notebook(session):
    page = ElementTree.fromstring(session.run("launch block = 512; check bounds")._repr_html_())
    assert "if i < n" in page.text
    session.run("launch block = 4, grid = 1")
    picture = session.draw("tile")
    assert ElementTree.fromstring(picture._repr_svg_()).tag.endswith("svg")
    assert "phase 1" in picture.text
