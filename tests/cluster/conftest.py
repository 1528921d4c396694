import os

import pytest

from tests.cluster.functions import Functions
from tests.cluster.harness.cluster import Cluster
from tests.support import needs


@pytest.fixture(scope="session")
def cluster():
    if "LANAI_CLUSTER" not in os.environ:
        needs.missing("these tests run inside the cluster of `make test-cluster`")
    return Cluster()


@pytest.fixture(scope="session")
def prepared(cluster):
    return Functions(cluster)


@pytest.fixture
def functions(prepared):
    yield prepared
    prepared.clear()
