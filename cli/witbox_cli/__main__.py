import sys

from witbox_cli import main

sys.exit(main())
