"""``python -m grainlab``."""

import sys

if __name__ == "__main__":
    # `-m` puts the working folder first on the path, where a received `mlflow.py` would be run.
    if not sys.flags.safe_path:
        del sys.path[0]
    from grainlab.cli import main

    main()
