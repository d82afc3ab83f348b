"""Each test class gets a service and a client, from its module's `flags` and `connect`."""

import os
from contextlib import closing

import pytest

from service import Service

pytest.register_assert_rewrite("checks")

# The MCP client would send even loopback requests to a proxy that the environment names.
os.environ["no_proxy"] = "*"


@pytest.fixture(scope="class")
def service(request, tmp_path_factory):
    log_file = tmp_path_factory.mktemp("orders") / "log"
    with closing(Service(log_file, *request.module.flags())) as service:
        service.await_readiness()
        yield service
    assert service.exit_status() == 0
    assert "panicked" not in service.log()


@pytest.fixture(scope="class")
def client(request, service):
    with closing(request.module.connect(service)) as client:
        yield client


@pytest.fixture(autouse=True)
def _show_the_log_on_failure(request):
    service = request.getfixturevalue("service") if "service" in request.fixturenames else None
    earlier = len(service.log()) if service else 0
    yield
    if service:
        print(service.log()[earlier:])
