"""`python -m peerrank`, for installs whose scripts folder is not on the PATH."""

from peerrank.cli.main import main

raise SystemExit(main())
