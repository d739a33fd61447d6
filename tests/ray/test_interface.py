"""The module's public names, and its samples in the docs."""

import mvr_data.ray
from samples import run_demo, run_page
from snapshots import check_surface, python_lines
from support import CHECKOUT


def test_the_public_names_only_grow():
    check_surface("ray", python_lines(mvr_data.ray))


def test_the_samples_run(tmp_path, cluster):
    run_demo(tmp_path)
    assert run_page(CHECKOUT / "docs" / "scale.md", tmp_path, mark="needs Ray", env={"RAY_ADDRESS": cluster})
