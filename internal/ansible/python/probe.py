"""Says where this interpreter's ansible-core is, as one line of JSON."""

import sys

# The working folder may be anyone's: import nothing from it.
sys.path[:] = [folder for folder in sys.path if folder]

import json
import os
import site


def main() -> None:
    try:
        from ansible import release
    except ImportError:
        print("{}")
        return
    path = [os.path.abspath(folder) for folder in sys.path]
    # Python leaves this out until something is installed there.
    if site.ENABLE_USER_SITE and site.getusersitepackages() not in path:
        path.append(site.getusersitepackages())
    folder = os.path.dirname(os.path.abspath(release.__file__))
    print(json.dumps({"python": sys.executable, "version": release.__version__, "dir": folder, "path": path}))


main()
