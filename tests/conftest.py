import os
import signal

from tests.support.needs import SEARCH_PATH

# Servers under test find redis-server where `make test` put it, and never pull an image.
os.environ["PATH"] = SEARCH_PATH
os.environ.setdefault("LANAI_CONTAINER_RUNTIME", "none")
# A background job ignores Ctrl-C, and the commands that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
