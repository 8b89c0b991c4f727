"""Runs each cmocka test as a pytest test, so that one command runs and counts everything."""

import re
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run

CASES = [
    (source.stem, name)
    for source in sorted(Path(__file__).parent.glob("test_*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize(("program", "name"), CASES)
def test_unit(program, name, tmp_path, monkeypatch):
    monkeypatch.setenv("ONLY_TEST", name)
    monkeypatch.setenv("SOURCE_ROOT", str(ROOT))
    result = run(BUILD / "tests" / "unit" / program, cwd=tmp_path)
    assert f"[       OK ] {name}\n" in result.stdout
