import pandas as pd
import pytest
from bs4 import BeautifulSoup

from cli.report.writer import write_report
from tests.studies import query
from warehouse.study import Study


@pytest.fixture(scope="module")
def page(finished):
    return BeautifulSoup((finished / "report" / "index.html").read_text(encoding="utf-8"), "html.parser")


def test_it_opens_with_a_sentence_on_each_model(finished, page):
    sentences = [item.text for item in page.select(".verdicts li")]
    results = query(finished, "from model_comparison")
    assert len(sentences) == len(results) == 10
    for row in results.itertuples():
        assert any(text.startswith(f"{row.model} ") and f"C-index {row.c_index:.2f}" in text for text in sentences)
    assert "Simulated data" in page.select_one(".notice").text
    assert "research use" in page.select_one(".notice").text


def test_it_is_self_contained_and_each_figure_and_table_is_also_a_file(finished, page):
    assert {"Cohort", "Tissue", "Classification", "Kaplan-Meier curves", "Cox regression"} <= {
        h.text for h in page("h2")
    }
    assert all(image["src"].startswith("data:") for image in page("img"))
    assert not page("script", src=True)
    files = [link["href"] for link in page("a") if not link["href"].startswith("#")]
    assert [sum(name.endswith(kind) for name in files) for kind in (".svg", ".png")] == [len(page("img"))] * 2
    assert all(table.caption.a["href"].endswith(".csv") for table in page("table"))
    assert all((finished / "report" / name).is_file() for name in files)
    table = pd.read_csv(finished / "report" / "tables" / "simulated-model-comparison-os-simulated.csv")
    assert sorted(table["c_index"]) == pytest.approx(
        sorted(query(finished, "from model_comparison where cohort = 'simulated'")["c_index"])
    )


def test_users_text_stays_text(page):
    assert "cohort <b>other</b>" in page.text
    assert not page("b")


def test_a_new_report_leaves_the_users_own_files(moved):
    (moved / "report" / "figures" / "mine.txt").write_text("notes")
    page = write_report(Study(moved), {"gin-sag": "Too few."}).read_text(encoding="utf-8")
    assert "gin-sag was not trained" in page
    assert (moved / "report" / "figures" / "mine.txt").exists()
