"""`kithguard insights` on a file, a data folder and a server, and the console's report."""

import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from kithguard.cli.insights import insights
from kithguard.core.errors import Forbidden, KithguardError, Unavailable
from kithguard.core.settings import StoreSettings
from kithguard.insights import embedded_rater
from kithguard.insights.community import community_report
from kithguard.insights.html import report_body
from kithguard.registry.store import OPERATOR
from tests.registry.harness import ADMIN, Site
from tests.review.harness import CHILD, FANTASY, Office
from tests.support.chats import chat_server
from tests.support.processes import Service
from tests.support.ratings import as_csv, synthetic

APP = typer.Typer()
APP.command()(insights)


def run(*arguments, **variables):
    variables = {"KITHGUARD_SERVER": None, "KITHGUARD_TOKEN": None} | variables
    return CliRunner().invoke(APP, list(map(str, arguments)), env=variables, catch_exceptions=False).stdout


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_bytes(as_csv(synthetic({"a": 5, "b": 5}, images=30, each=20)))
    return path


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def office(folder):
    """The detector sees a fantasy character in six images. The raters see a child, or a halo."""
    with Site(StoreSettings(data_dir=folder, admin_token=ADMIN)) as site:
        office = Office(site)
        for number in range(6):
            item = office.queue(prompt=f"portrait {number}")
            for rater in (office.first, office.second):
                seen = {"primary_harm": CHILD} if number < 3 else {"why": ["other"], "comment": "A halo."}
                rater.rate(item, "block", harm_to_me=1, harm_to_others=3, feelings=["anger"], **seen)
        yield office


def test_it_writes_the_page_and_prints_json_labelled_by_an_endpoint(file):
    with chat_server(lambda _: "care") as server:
        chat = ["--chat-url", server.url, "--chat-model", "a-model"]
        report = json.loads(run(file, "--json", "--out", file.with_suffix(".html"), *chat))
    assert all(report[section] for section in ("agreement", "perspectives", "comments", "suggestions"))
    assert report["comments"]["moral_foundations"]["model"] == "a-model"
    assert "model-labelled" in file.with_suffix(".html").read_text()


def test_the_summary_keeps_escape_codes_out_of_the_terminal(file):
    file.write_bytes(file.read_bytes().replace(b",label,", b",\x1b[2Jlabel,"))
    printed = run(file, "--autorater", "none", "--label", "2Jlabel")
    assert "Raters dispute “Stereotype”" in printed
    assert "\\x1b[2J" in printed


def test_a_default_model_that_cannot_be_fetched_leaves_out_only_its_part(file, monkeypatch):
    def offline(name):
        raise Unavailable(f"{name} could not be downloaded.")

    monkeypatch.setattr(embedded_rater, "model_folder", offline)
    assert [part["section"] for part in json.loads(run(file, "--json"))["left_out"]] == [
        "comments.moral_foundations"
    ]
    with pytest.raises(Unavailable):
        run(file, "--autorater", "another/model")


def test_it_refuses_to_run_on_nothing_or_to_overwrite_the_ratings(file):
    for arguments, cause in ([], "Give a ratings file"), ([file, "--out", file], "overwrite"):
        with pytest.raises(KithguardError, match=cause):
            run(*arguments)


def test_the_console_gets_a_communitys_report_and_is_told_what_needs_a_model(office):
    report = community_report(office.registry, OPERATOR, "dwarfism")
    differing = {harm.harm: (harm.missed, harm.false_alarms) for harm in report.suggestions.detector}
    assert differing == {CHILD: (3, 0), FANTASY: (0, 3)}
    assert [theme.words for theme in report.suggestions.themes] == [["halo"]]
    assert (report.perspectives.gap, report.comments.emotions["anger"].ratings) == (2, 12)
    body = report_body(report, "/console")
    assert "kithguard insights --community dwarfism" in body
    assert f'href="/console/communities/dwarfism/edit?harm={CHILD}"' in body
    assert "no ratings yet" in report_body(community_report(office.registry, OPERATOR, "general"), "/console")


def test_the_consoles_report_does_not_import_torch():
    imports = (
        "import kithguard.insights.community, kithguard.insights.html, sys; sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", imports], check=True)


def test_a_data_folder_a_server_and_an_export_give_the_same_findings(office, folder, tmp_path):
    arguments = ["--community", "dwarfism", "--json", "--autorater", "none"]
    direct = json.loads(run(*arguments, "--data-dir", folder))
    assert direct["ratings"] == 12
    with Service("registry", tmp_path / "log", data_dir=folder, service_token="s" * 16) as registry:
        assert (
            json.loads(
                run(*arguments, KITHGUARD_SERVER=registry.url, KITHGUARD_TOKEN=office.maintainer.token)
            )
            == direct
        )
        with pytest.raises(Forbidden):
            run(*arguments, KITHGUARD_SERVER=registry.url, KITHGUARD_TOKEN=office.first.token)
    (tmp_path / "export.csv").write_bytes(
        office.maintainer.get(f"{office.maintainer.home}/ratings.csv").content
    )
    exported = json.loads(run(tmp_path / "export.csv", *arguments, "--data-dir", folder))
    assert exported["perspectives"] == direct["perspectives"]
    assert exported["suggestions"]["themes"] == direct["suggestions"]["themes"]
