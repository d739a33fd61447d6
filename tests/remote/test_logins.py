"""Each cloud's settings and tokens, against mocks that refuse what the clouds refuse."""

import base64
import hashlib
import json
import os
from pathlib import Path

import pytest

import mvr_data
from servers.web import WebServer
from support import collection, command, package_digest, run_python, written


@pytest.fixture
def package(web):
    return collection(web.folder / "bucket" / "toy", 10)


def require_token(web, monkeypatch, token, is_public=False):
    """Makes the server refuse any other token, and anonymous requests unless it is public."""
    answer = web.answer

    def answer_or_refuse(request):
        given = request.headers.get("Authorization")
        if "/bucket/" not in request.path or given == f"Bearer {token}" or (given is None and is_public):
            return answer(request)
        request.reply(401 if given else 403)

    monkeypatch.setattr(web, "answer", answer_or_refuse)


def add_program(monkeypatch, tmp_path, name, script):
    written(tmp_path / "bin" / name, f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")


AWS_CONFIG = """
[default]
endpoint_url = {0}/default
[profile services]
  services = local
  endpoint_url = {0}/profile
[profile "in quotes"]
s3 =
  endpoint_url = {0}/nested
ENDPOINT_URL = {0}/quoted
[services local]
sts =
  endpoint_url = {0}/sts
s3 =
  endpoint_url = {0}/services
"""


@pytest.mark.parametrize(
    "variables",
    [
        {"AWS_PROFILE": "services"},
        {"AWS_DEFAULT_PROFILE": "services"},
        {"AWS_PROFILE": "in quotes"},
        {"AWS_PROFILE": "services", "AWS_ENDPOINT_URL": "{0}/any"},
        {"AWS_ENDPOINT_URL_S3": "{0}/s3", "AWS_ENDPOINT_URL": "{0}/any"},
        {"AWS_ENDPOINT_URL_S3": "", "AWS_ENDPOINT_URL": "", "AWS_SESSION_TOKEN": "", "AWS_REGION": ""},
        {"AWS_ENDPOINT": "{0}/unknown"},
    ],
    ids=str,
)
def test_a_signed_request_goes_where_botocore_sends_it(web, monkeypatch, variables):
    written(Path.home() / ".aws/config", AWS_CONFIG.format(web.url))
    for name, value in {"AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "secret", **variables}.items():
        monkeypatch.setenv(name, value.format(web.url))
    program = "import botocore.session as s; print(s.Session().create_client('s3', 'us-east-1').meta.endpoint_url)"
    expected = run_python(program).stdout.strip()
    command("inspect", "s3://bucket/toy", code=2)
    assert {f"{web.url}/{path.partition('/')[0]}" for path in web.requests} == {expected}


def test_the_keys_of_a_profile_in_quotes_are_found(s3, tmp_path, monkeypatch):
    keys = "".join(f"{name.lower()} = {os.environ[name]}\n" for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
    written(Path.home() / ".aws/config", f'[profile "my lab"]\n{keys}')
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_PROFILE", "my lab")
    root = collection(tmp_path / "toy")
    mvr_data.push(root, "s3://bucket/quoted")
    assert mvr_data.Checksum.verify("s3://bucket/quoted") == mvr_data.Checksum.verify(root)


def test_an_upload_has_the_checksum_that_object_lock_needs(s3, proxy, tmp_path, monkeypatch):
    answer, checks = proxy.answer, []

    def check_uploads(request):
        if request.command == "PUT":
            digest = base64.b64encode(hashlib.sha256(request.body).digest()).decode()
            checks.append(request.headers.get("x-amz-checksum-sha256") == digest)
        answer(request)

    monkeypatch.setattr(proxy, "answer", check_uploads)
    mvr_data.push(collection(tmp_path / "package", 10), "s3://bucket/locked")
    assert set(checks) == {True}
    checks.clear()
    monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    mvr_data.push(tmp_path / "package", "s3://bucket/unlocked")
    assert set(checks) == {False}


def test_s3_may_send_only_spaces_while_it_joins_parts(s3, proxy, tmp_path, monkeypatch):
    package = collection(tmp_path / "package", 10)
    written(package / "large.bin", bytes(100 << 20))
    mvr_data.Checksum.refresh(package)
    answer, joins = proxy.answer, []

    def join_slowly(request):
        if request.command == "POST" and "uploadId" in request.path:
            joins.append(request.path)
            request.reply = lambda status, body, headers: request.reply_after_spaces(10, body)
        answer(request)
        vars(request).pop("reply", None)

    monkeypatch.setattr(proxy, "answer", join_slowly)
    command("push", package, "s3://bucket/slow", env={"MVR_DATA_TIMEOUT_SECONDS": "2"})
    assert len(joins) == 1


@pytest.mark.parametrize(
    "variables", [{"AWS_ACCESS_KEY_ID": "old", "AWS_SECRET_ACCESS_KEY": "x"}, {"AWS_PROFILE": "lab"}]
)
def test_a_public_bucket_of_s3_opens_whatever_the_credentials(web, package, monkeypatch, variables):
    written(Path.home() / ".aws/config", "[profile lab]\ncredential_process = false\n")
    require_token(web, monkeypatch, "none", is_public=True)
    printed = command("checksum", "s3://bucket/toy", env={"AWS_ENDPOINT_URL": web.url, **variables}).stdout
    assert printed.strip() == package_digest(package)


@pytest.fixture
def google(web, package, monkeypatch):
    """A bucket, and the machine's metadata service, which gives the answers in the list and then a token."""
    answers = []
    with WebServer(web.folder) as metadata:
        token = (200, b'{"access_token": "good", "expires_in": 3600}')
        metadata.answer = lambda request: request.reply(*(answers.pop() if answers else token))
        monkeypatch.setenv("GCE_METADATA_HOST", metadata.url.removeprefix("http://"))
        monkeypatch.setenv("GOOGLE_BASE_URL", web.url)
        yield answers


def test_googles_token_is_asked_for_again_and_a_lasting_failure_is_named(google, web, package, monkeypatch):
    require_token(web, monkeypatch, "good")
    google += [(503,)] * 4
    assert mvr_data.Checksum.verify("gs://bucket/toy") == package_digest(package)
    google += [(503,)] * 5
    assert "no token could be had: the server answered 503" in command("inspect", "gs://bucket/toy", code=2).stderr
    google += [(404,)]
    assert "no credentials were found" in command("inspect", "gs://bucket/toy", code=2).stderr


OTHER_KINDS = ["external_account", "external_account_authorized_user", "impersonated_service_account", "gdch"]


@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_gcloud_gives_the_tokens_of_googles_other_credentials(google, web, package, tmp_path, monkeypatch, kind):
    written(Path.home() / ".config/gcloud/application_default_credentials.json", json.dumps({"type": kind}))
    require_token(web, monkeypatch, "of-gcloud")
    add_program(monkeypatch, tmp_path, "gcloud", "echo Reauthentication is needed >&2; exit 1")
    refusal = command("inspect", "gs://bucket/toy", code=2).stderr
    assert kind in refusal and "Reauthentication is needed" in refusal
    add_program(
        monkeypatch, tmp_path, "gcloud", 'test "$*" = "auth application-default print-access-token" && echo of-gcloud'
    )
    assert mvr_data.Checksum.verify("gs://bucket/toy") == package_digest(package)


@pytest.mark.parametrize("content", [None, "{", '{"type": "external_account"}', '{"type": "authorized_user"}'])
def test_a_public_bucket_of_google_opens_whatever_the_credentials(google, web, package, tmp_path, monkeypatch, content):
    add_program(monkeypatch, tmp_path, "gcloud", "exit 1")
    if content is not None:
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(written(tmp_path / "key.json", content)))
    require_token(web, monkeypatch, "another", is_public=True)
    assert mvr_data.Checksum.verify("gs://bucket/toy") == package_digest(package)


@pytest.fixture
def azure_mock(web, package, tmp_path, monkeypatch):
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT", "account")
    monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", web.url)
    add_program(monkeypatch, tmp_path, "az", "echo AADSTS700082: the refresh token has expired >&2; exit 1")
    return Path.home() / ".azure/azureProfile.json"


def test_a_managed_identity_is_used_though_az_was_once_run(azure_mock, web, package, monkeypatch):
    written(azure_mock, '\ufeff{"installationId": "1", "subscriptions": []}')
    answers = [(200, b'{"access_token": "good", "expires_on": "9999999999"}'), (500,), (429,)]
    with WebServer(web.folder) as identity:
        identity.answer = lambda request: request.reply(*(answers.pop() if len(answers) > 1 else answers[0]))
        monkeypatch.setenv("IDENTITY_ENDPOINT", identity.url)
        require_token(web, monkeypatch, "good")
        assert mvr_data.Checksum.verify("az://bucket/toy") == package_digest(package)


@pytest.mark.parametrize("is_public", [False, True])
def test_an_expired_login_to_azure_is_named_unless_the_container_is_public(azure_mock, web, monkeypatch, is_public):
    written(azure_mock, '\ufeff{"subscriptions": [{"id": "1"}]}')
    require_token(web, monkeypatch, "good", is_public)
    assert is_public != ("AADSTS700082" in command("inspect", "az://bucket/toy", code=0 if is_public else 2).stderr)
