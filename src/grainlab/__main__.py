"""``python -m grainlab``."""

from grainlab.cli import main

if __name__ == "__main__":
    main()
