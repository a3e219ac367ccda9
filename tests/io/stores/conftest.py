import os
import shutil
import socket
import subprocess
import time
import uuid
from http.client import HTTPConnection

import pytest
from pyarrow.fs import S3FileSystem

USER, SECRET = "tests-user", "tests-secret-9f27c1"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def is_ready(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="session")
def endpoint(tmp_path_factory):
    """A MinIO server of our own on loopback."""
    if not shutil.which("minio"):
        (pytest.fail if os.environ.get("TABWITNESS_SERVERS") else pytest.skip)("MinIO is missing")
    home, port = tmp_path_factory.mktemp("minio"), free_port()
    settings = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(home)}
    settings |= dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off")
    command = [shutil.which("minio"), "server", "--quiet", "--address", f"127.0.0.1:{port}"]
    with subprocess.Popen([*command, home / "data"], env=settings) as server:
        try:
            deadline = time.monotonic() + 60
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


class Bucket:
    def __init__(self, endpoint):
        self.name, self.endpoint, self.secret = f"b{uuid.uuid4().hex[:8]}", endpoint, SECRET
        self.address = f"s3://{self.name}"
        self.store = S3FileSystem(
            access_key=USER, secret_key=SECRET, region="us-east-1", endpoint_override=endpoint,
            allow_bucket_creation=True,
        )  # fmt: skip
        self.store.create_dir(self.name)
        self.delta_options = {"aws_endpoint_url": endpoint, "aws_allow_http": "true"}
        self.iceberg_options = {
            "s3.endpoint": endpoint, "s3.region": "us-east-1", "s3.access-key-id": USER,
            "s3.secret-access-key": SECRET,
        }  # fmt: skip

    def put(self, key, content):
        with self.store.open_output_stream(f"{self.name}/{key}", compression=None) as stream:
            stream.write(content.encode() if isinstance(content, str) else content)
        return f"{self.address}/{key}"


@pytest.fixture
def bucket(endpoint, tmp_path, monkeypatch):
    """A new bucket, and an environment that leads only to its server."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    settings = {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": USER,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return Bucket(endpoint)


@pytest.fixture
def dead_endpoint(bucket, monkeypatch):
    """A port of ours where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        yield
