"""The check that keeps folders from needing each other."""

import sys

import pytest

from harness import ROOT, run

LOW, HIGH = "common/low/low", "common/high/high"
SOUND = {
    "deploy/libraries.txt": "# lowest first\ncommon/low\ncommon/high\n",
    f"{LOW}.h": "int low(void);\n",
    f"{LOW}.c": "int low(void) { return 1; }\n",
    f"{HIGH}.h": "int high(void);\n",
    f"{HIGH}.c": f'#include "{LOW}.h"\nint high(void) {{ return low(); }}\n',
}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, ""),
        ({f"{LOW}.h": f'#include "{HIGH}.h"\nint low(void);\n'}, f"{LOW}.h includes {HIGH}.h"),
        ({f"{LOW}.c": "int high(void);\nint low(void) { return high(); }\n"}, "uses high of"),
        ({f"{LOW}.c": "int high(void) { return 1; }\n"}, "high is defined in both"),
        ({"client/new/new.h": "\n"}, "client/new is missing"),
    ],
)
def test_a_use_of_a_later_folder_is_refused(tmp_path, change, fault):
    for name, text in {**SOUND, **change}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for module in (LOW, HIGH):
        run("cc", "-I.", "-c", f"{module}.c", "-o", f"{module}.o", cwd=tmp_path)
    check = (sys.executable, ROOT / ".ci/check_layers.py", ".")
    assert fault in run(*check, cwd=tmp_path, status=1 if fault else 0).stderr
