"""The format's conformance cases, through Python and C++."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import mvr_data
from support import CHECKOUT, ROLES, rows

FOLDER = Path(os.environ.get("MVR_DATA_CONFORMANCE_CASES", ""))
CASES = json.loads((FOLDER / "expected.json").read_text()) if FOLDER.name else {"": None}

pytestmark = [
    pytest.mark.skipif(not FOLDER.name, reason="MVR_DATA_CONFORMANCE_CASES does not name the folder of cases"),
    pytest.mark.parametrize(("name", "code"), CASES.items()),
]


def test_python(name, code):
    report = mvr_data.validate(FOLDER / name, detail=True)
    assert report.valid == (code is None)
    if code:
        assert code in [issue.code for issue in report.issues]
        return
    reader, package = mvr_data.DataReader.open(FOLDER / name), mvr_data.DatasetPackage.open(FOLDER / name)
    for role in ROLES:
        assert reader.read_table(role) == package.table(role).read_table()
        assert reader.read_table(role).to_pylist() == rows(FOLDER / name, role)


def test_cpp(name, code):
    verdict = json.loads(subprocess.check_output([CHECKOUT / "build/tests/cpp/verdict", FOLDER / name]))
    assert verdict["detail"] == (code is None)
    if code:
        assert code in verdict["codes"]
    else:
        assert verdict["rows"] == {role: len(rows(FOLDER / name, role)) for role in ROLES}
