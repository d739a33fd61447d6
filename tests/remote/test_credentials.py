"""Credentials and certificates are found where the vendors' own commands find them."""

import json
import pickle
import ssl
import subprocess
import uuid
from pathlib import Path

import pytest

import mvr_data
from servers.web import WebServer
from support import collection, command, package_digest, written


@pytest.fixture
def package(tmp_path):
    return collection(tmp_path / "package", 10)


def verified(address):
    mvr_data.cache(clear=True)
    return mvr_data.Checksum.verify(address)


def test_aws_profiles_and_a_credential_process(s3, package, tmp_path, monkeypatch):
    address = mvr_data.push(package, f"s3://bucket/{uuid.uuid4()}").address
    secret = s3["AWS_SECRET_ACCESS_KEY"]
    assert secret.encode() not in pickle.dumps(mvr_data.DatasetPackage.open(address))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"):
        monkeypatch.delenv(name)
    keys = {"Version": 1, "AccessKeyId": s3["AWS_ACCESS_KEY_ID"], "SecretAccessKey": secret}
    keys_file = written(tmp_path / "keys.json", json.dumps(keys))
    endpoint = f"endpoint_url = {s3['AWS_ENDPOINT_URL']}"
    config = f"[default]\n{endpoint}\n[profile lab]\n{endpoint}\ncredential_process = cat {keys_file}\n"
    written(Path.home() / ".aws/config", config)
    with pytest.raises(PermissionError, match="no credentials were found, so run `aws configure`"):
        verified(address)

    monkeypatch.setenv("AWS_PROFILE", "lab")
    assert verified(address) == package_digest(package)
    monkeypatch.setenv("AWS_PROFILE", "mistyped")
    with pytest.raises(PermissionError, match="mistyped"):
        verified(address)
    monkeypatch.delenv("AWS_PROFILE")
    saved_keys = f"[default]\naws_access_key_id = {s3['AWS_ACCESS_KEY_ID']}\naws_secret_access_key = {secret}\n"
    written(Path.home() / ".aws/credentials", saved_keys)
    assert verified(address) == package_digest(package)


def test_s3_says_what_is_wrong(s3, package):
    wrong_key = command("push", package, "s3://bucket/a", code=2, env={"AWS_SECRET_ACCESS_KEY": "wrong-secret"}).stderr
    assert "denied the request (403 Forbidden, SignatureDoesNotMatch)" in wrong_key and "wrong-secret" not in wrong_key
    slips = {"AWS_ENDPOINT_URL": "127.0.0.1:9000", "AWS_ACCESS_KEY_ID": "key\r", "AWS_SESSION_TOKEN": "a\nb"}
    for name, slip in slips.items():
        assert name in command("inspect", "s3://bucket/a", code=2, env={name: slip}).stderr
    assert "no such bucket" in command("push", package, "s3://absent/a", code=2).stderr
    assert "no package here" in command("inspect", "s3://bucket/absent", code=2).stderr


def test_a_bucket_in_another_region_is_followed_there(s3, web, monkeypatch):
    package = collection(web.folder / "bucket" / "toy", 10)
    answer = web.answer

    def only_in_its_region(request):
        if "/eu-west-3/" in request.headers["Authorization"]:
            return answer(request)
        request.reply(301, headers={"x-amz-bucket-region": "eu-west-3"})

    monkeypatch.setattr(web, "answer", only_in_its_region)
    monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
    assert verified("s3://bucket/toy") == package_digest(package)


def test_azures_variables_and_a_signature_that_is_not_repeated(azure, package, monkeypatch):
    address = mvr_data.push(package, f"az://bucket/{uuid.uuid4()}").address
    fields = dict(field.split("=", 1) for field in azure["AZURE_STORAGE_CONNECTION_STRING"].split(";"))
    monkeypatch.delenv("AZURE_STORAGE_CONNECTION_STRING")
    assert "AZURE_STORAGE_ACCOUNT" in command("inspect", "az://bucket/a", code=2).stderr
    monkeypatch.setenv("AZURE_STORAGE_ACCOUNT", fields["AccountName"])
    monkeypatch.setenv("AZURE_STORAGE_SERVICE_ENDPOINT", fields["BlobEndpoint"])
    refusal = command("inspect", "az://bucket/a", code=2, env={"AZURE_STORAGE_SAS_TOKEN": "sv=1&sig=SECRET"}).stderr
    assert "denied" in refusal and "SECRET" not in refusal
    monkeypatch.setenv("AZURE_STORAGE_KEY", fields["AccountKey"])
    assert verified(address) == package_digest(package)


def test_gcs_is_read_from_a_mock(web, monkeypatch):
    package = collection(web.folder / "bucket" / "toy", 10)
    monkeypatch.setenv("GOOGLE_BASE_URL", web.url)
    monkeypatch.setenv("GOOGLE_BEARER_TOKEN", "token")
    assert verified("gs://bucket/toy") == package_digest(package)


def test_https_needs_a_trusted_certificate_and_stays_https(cache, web, package, tmp_path):
    key = tmp_path / "key.pem"
    certificate = tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=critical,CA:FALSE"]
    subprocess.run([*request, "-subj", "/CN=test", *extensions], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = WebServer(package.parent)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.special["moved/package.sha256"] = lambda request: request.reply(302, headers={"Location": web.url})
    with server:
        site = server.url.replace("http:", "https:")
        trusting = {"SSL_CERT_FILE": str(certificate)}
        assert "certificate" in command("checksum", f"{site}/package", code=2).stderr
        assert command("checksum", f"{site}/package", env=trusting).stdout.strip() == package_digest(package)
        bucket = {"AWS_ENDPOINT_URL": site, "AWS_CA_BUNDLE": str(certificate)}
        assert command("checksum", "s3://package", env=bucket).stdout.strip() == package_digest(package)
        assert "plain connection" in command("checksum", f"{site}/moved", code=2, env=trusting).stderr
