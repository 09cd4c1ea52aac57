import json
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kithguard.cli import wiring
from kithguard.cli.main import app
from tests.support.colour_server import ColourEngine


@pytest.fixture
def kithguard(tmp_path, monkeypatch):
    """Runs a command in an empty folder, on a model that judges by colour."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(wiring, "_open_engine", lambda settings: ColourEngine(32))
    unset = dict.fromkeys(name for name in os.environ if name.startswith("KITHGUARD_"))
    runner = CliRunner(env=unset | {"KITHGUARD_DATA_DIR": str(Path("data").absolute())})

    def run(command, exit_code=0):
        result = runner.invoke(app, command.split(), catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return json.loads(result.stdout) if "--json" in command else result.stdout

    return run
