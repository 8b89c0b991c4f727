"""The README and each guide work as written, from an empty folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PATIENCE_S, ROOT, SIMTRACE

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
# A page may listen on any address and port, since only loopback exists. Its processes end with it.
NAMESPACES = [
    *("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-ec", 'ip link set lo up; "$@"; exit', "sh"),
]


@pytest.fixture
def status_of(desktop, tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    env = {
        **desktop.env,
        "PATH": f"{SIMTRACE.parent}:{Path(sys.executable).parent}:{os.environ['PATH']}:/sbin",
        "PYTHONPATH": f"{ROOT}/client/python:{ROOT}/tests/e2e",
        "HF_HUB_OFFLINE": "1",
        "OMP_NUM_THREADS": "1",
        "MINARI_DATASETS_PATH": str(tmp_path / "minari"),
    }

    def run(page):
        command = [*NAMESPACES, sys.executable, Path(__file__).with_name("run_page.py"), page]
        options = {"cwd": tmp_path, "env": env, "stdin": subprocess.DEVNULL}
        return subprocess.run(command, timeout=5 * PATIENCE_S, **options).returncode

    return run


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_page_runs(status_of, page):
    assert status_of(page) == 0


@pytest.mark.parametrize(
    "text",
    [
        "```sh\nsimtrace list nowhere\ntrue\n```",
        "```python\nimport simtrace\nsimtrace.Dataset('nowhere')\n```",
        "<!-- run: background -->\n```sh\nsimtrace web runs --no-such-flag\n```",
    ],
    ids=["sh", "python", "background"],
)
def test_a_wrong_example_fails(status_of, tmp_path, text):
    (tmp_path / "wrong.md").write_text(text)
    assert status_of(tmp_path / "wrong.md") == 1
