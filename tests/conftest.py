import os

from tests.support.needs import SEARCH_PATH

# Servers under test find redis-server where `make test` put it, and never pull an image.
os.environ["PATH"] = SEARCH_PATH
os.environ.setdefault("LANAI_CONTAINER_RUNTIME", "none")
