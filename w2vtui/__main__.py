"""`python -m w2vtui`."""

from w2vtui.cli import main

main()
