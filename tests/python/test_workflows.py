"""The workflows name what a fresh runner needs."""

import re

import pytest
import yaml

from support import CHECKOUT

WORKFLOWS = {path.name: yaml.safe_load(path.read_text()) for path in (CHECKOUT / ".github/workflows").glob("*.yml")}


def test_all_pin_one_release_of_rust():
    (release,) = {workflow["env"]["RUSTUP_TOOLCHAIN"] for workflow in WORKFLOWS.values()}
    assert re.fullmatch(r"1\.\d+\.\d+", release)


@pytest.mark.parametrize("name", WORKFLOWS)
def test_each_job_installs_it_first_and_names_real_targets(name):
    makefile = (CHECKOUT / "Makefile").read_text().replace("%", "test")
    for job in WORKFLOWS[name]["jobs"].values():
        first, *later = (step["run"] for step in job["steps"] if "run" in step)
        assert first.startswith('rustup toolchain install "$RUSTUP_TOOLCHAIN"')
        targets = [target for line in later if line.startswith("make ") for target in line.split()[1:]]
        assert [target for target in targets if f"\n{target}:" not in makefile] == []
