"""These tests install the build in PIXKILN_BUILD, by default build/, into temporary folders."""

import io
import os
import subprocess
from pathlib import Path

import pytest
from PIL import Image


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build(root):
    return Path(os.environ.get("PIXKILN_BUILD", root / "build")).resolve()


@pytest.fixture(scope="session")
def run():
    """Runs a command that must succeed, blind to the checkout's module, and gives its output."""

    def run(*command, cwd=None, text=True, **variables):
        environment = os.environ | {"PYTHONPATH": ""} | {k: str(v) for k, v in variables.items()}
        done = subprocess.run(
            command, cwd=cwd, env=environment, capture_output=True, text=text, check=False
        )
        assert done.returncode == 0, f"{done.stdout}{done.stderr}"
        return done.stdout

    return run


@pytest.fixture(scope="session")
def grey_jpeg():
    """What the programs that use an installed copy must write."""
    file = io.BytesIO()
    Image.new("L", (24, 16), 200).save(file, "JPEG")
    return file.getvalue()
