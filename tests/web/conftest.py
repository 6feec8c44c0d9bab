import httpx2
import pytest

from bench.serving import serving


@pytest.fixture(scope="session")
def server():
    with serving("--workers", 1, "--max-megabytes", 8) as served:
        served.await_idle(1)
        yield served


@pytest.fixture
def client(server):
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=200) as client:
        yield client
