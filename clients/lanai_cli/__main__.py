import sys

from lanai_cli.main import main

sys.exit(main())
