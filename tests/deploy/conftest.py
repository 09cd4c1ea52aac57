from pathlib import Path

import pytest
import yaml

from tests.deploy.rendering import CHART, render


@pytest.fixture(scope="session")
def charts():
    """The manifests for the default values, for a cluster without GPUs, and with everything turned on."""
    files = {"cpu": CHART / "values-cpu.yaml", "full": Path(__file__).with_name("full-values.yaml")}
    return {"default": render()} | {name: render(yaml.safe_load(f.read_text())) for name, f in files.items()}
