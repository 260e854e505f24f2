import sys

from napari_vocaltract.cli import main

sys.exit(main())
