"""`python -m dashwatch`."""

from dashwatch.cli import main

raise SystemExit(main())
