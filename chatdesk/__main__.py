"""`python -m chatdesk`."""

from chatdesk.cli import main

raise SystemExit(main())
