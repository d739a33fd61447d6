"""The token is the one that the Hub's own client would send, and public data needs none."""

import os
from pathlib import Path

import pytest

import mvr_data
from servers.hub import TOKEN
from support import collection, command, package_digest, run_python, written

ADDRESS = "hf://datasets/lab/toy"


@pytest.fixture
def package(tmp_path):
    return collection(tmp_path / "package")


def test_an_expired_login_reads_public_data_and_is_named_for_private(hub, package, monkeypatch):
    mvr_data.push(package, ADDRESS, public=True)
    mvr_data.push(package, "hf://datasets/lab/secret")
    monkeypatch.delenv("HF_TOKEN")
    written(Path(os.environ["HF_HOME"], "token"), "hf_oauth_Expired")
    assert mvr_data.Checksum.verify(ADDRESS) == package_digest(package)
    assert "is a package already" in command("import", "hub", "lab/toy", package.with_name("out"), code=2).stderr
    for call in (("inspect", "hf://datasets/lab/secret"), ("push", package, ADDRESS)):
        refusal = command(*call, code=2).stderr
        assert "Invalid credentials" in refusal and "hf auth login" in refusal and "Expired" not in refusal


def test_an_opened_package_takes_up_a_new_login(hub, package, monkeypatch):
    mvr_data.push(package, ADDRESS)
    table = mvr_data.DatasetPackage.open(ADDRESS).base_table
    hub.tokens = {"hf_Renewed"}
    with pytest.raises(PermissionError, match="hf auth login"):
        table.read_table()
    monkeypatch.setenv("HF_TOKEN", "hf_Renewed")
    assert table.read_table().num_rows == 120


@pytest.mark.parametrize(
    "variables",
    [
        {"HF_PROFILE": "lab", "HF_TOKEN": "hf_Variable"},
        {"HF_PROFILE": "", "HF_TOKEN": "hf_Variable"},
        {"HF_TOKEN": "", "HUGGING_FACE_HUB_TOKEN": "hf_Variable"},
        {"HF_HOME": "~/other"},
        {"HF_HOME": "$HOME/other", "HF_PROFILE": "lab"},
        {"HF_TOKEN_PATH": "~/other/token"},
    ],
    ids=str,
)
def test_a_push_has_the_token_of_the_hubs_client(hub, package, monkeypatch, variables):
    for folder in ("huggingface", "other"):
        written(Path.home() / folder / "token", f"hf_Saved_{folder}\n")
        logins = f"[lab]\nhf_token = hf_Named\n\n[oauth-lab]\nhf_token = hf_Profile_{folder}\n"
        written(Path.home() / folder / "stored_tokens", logins)
    monkeypatch.delenv("HF_TOKEN")
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    hub.tokens = {run_python("import huggingface_hub; print(huggingface_hub.get_token())").stdout.strip()}
    mvr_data.push(package, ADDRESS)
    assert hub.tokens_seen == hub.tokens


@pytest.mark.parametrize("variable", ["HF_PROFILE", "HF_OIDC_RESOURCE"])
def test_an_account_that_is_named_is_never_replaced_by_another(hub, package, variable):
    assert variable in command("push", package, ADDRESS, code=2, env={variable: "absent"}).stderr
    assert hub.tokens_seen == set()


def test_without_implicit_tokens_only_a_push_sends_one(hub, package, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    mvr_data.push(package, ADDRESS, public=True)
    mvr_data.push(package, "hf://datasets/lab/secret")
    assert hub.tokens_seen.pop() == TOKEN
    assert mvr_data.Checksum.verify(ADDRESS) == package_digest(package)
    assert "HF_HUB_DISABLE_IMPLICIT_TOKEN" in command("inspect", "hf://datasets/lab/secret", code=2).stderr
    assert hub.tokens_seen == set()
