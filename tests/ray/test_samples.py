"""The module's samples in the docs."""

from samples import run_demo, run_page
from support import CHECKOUT


def test_the_samples_run(tmp_path, cluster):
    run_demo(tmp_path)
    assert run_page(CHECKOUT / "docs" / "scale.md", tmp_path, mark="needs Ray", env={"RAY_ADDRESS": cluster})
