"""`python -m chessdask`."""

from chessdask.cli import main

if __name__ == "__main__":
    main()
