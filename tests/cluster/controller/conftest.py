import pytest

from tests.cluster.control_plane import ControlPlane


@pytest.fixture(scope="package")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as started:
        started.start_collectors()
        yield started
        assert "Traceback" not in started.controller.log.read_text()


@pytest.fixture
def space(plane):
    return plane.namespace()
