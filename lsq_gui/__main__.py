import sys

from lsq_gui.cli import main

sys.exit(main())
