"""`python -m lanai_serve SERVICE` is `lanai serve --service SERVICE`, without the cost of the CLI."""

import sys

from lanai_core.errors import LanaiError
from lanai_serve.main import serve

try:
    serve(service=sys.argv[1])
except LanaiError as error:
    sys.exit(f"{sys.argv[1]}: {error}")
