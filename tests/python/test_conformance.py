"""Conformance cases, through Python and C++: our own, and those in the folder MVR_DATA_CONFORMANCE_CASES."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import conformance_cases
import mvr_data
from support import CHECKOUT, ROLES, rows

FOLDER = Path(os.environ.get("MVR_DATA_CONFORMANCE_CASES", ""))
GIVEN = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.name else {}
OWN = {f"own/{name}": code for name, (_, _, code) in conformance_cases.CASES.items()}

pytestmark = pytest.mark.parametrize(("name", "code"), (OWN | GIVEN).items())


@pytest.fixture
def root(name, tmp_path):
    return (
        FOLDER / name if name in GIVEN else conformance_cases.write_case(name.removeprefix("own/"), tmp_path / "case")
    )


def test_python(root, code):
    report = mvr_data.validate(root, detail=True)
    assert report.valid == (code is None)
    if code:
        assert code in [issue.code for issue in report.issues]
        return
    reader, package = mvr_data.DataReader.open(root), mvr_data.DatasetPackage.open(root)
    for role in ROLES:
        assert reader.read_table(role) == package.table(role).read_table()
        assert reader.read_table(role).to_pylist() == rows(root, role)


def test_cpp(root, code):
    verdict = json.loads(subprocess.check_output([CHECKOUT / "build/tests/cpp/verdict", root]))
    assert verdict["detail"] == (code is None)
    if code:
        assert code in verdict["codes"]
    else:
        assert verdict["rows"] == {role: len(rows(root, role)) for role in ROLES}
