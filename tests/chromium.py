"""Finding a Chromium for the browser tests. As a script it has Playwright fetch one if there is none."""

import os
import shutil
import subprocess
import sys


def installed_chromium():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


if __name__ == "__main__" and not installed_chromium():
    sys.exit(
        1 if "--check" in sys.argv else subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"])
    )
