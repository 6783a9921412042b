"""Runs, on a host, the module that the command line names. Its arguments are on stdin.

This is the __main__.py of a folder that also holds the module and what it imports.
It must work on Python 3.8.
"""

import gc
import os
import runpy
import sys


def masked(text: str) -> str:
    """Hides the arguments that the module has declared secret, as its own results would."""
    kind = getattr(sys.modules.get("ansible.module_utils.basic"), "AnsibleModule", ())
    for module in gc.get_objects():
        if issubclass(type(module), kind):
            for secret in sorted(map(str, getattr(module, "no_log_values", ())), key=len, reverse=True):
                text = text.replace(secret, "********") if secret else text
    return text


def report(error: Exception, folder: str) -> None:
    import json
    import traceback

    message = f"Module failed: {error}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if frame.filename.startswith(folder)]
    place = f" at {os.path.relpath(frames[-1].filename, folder)}:{frames[-1].lineno}" if frames else ""
    message += f" ({type(error).__name__}{place})"
    if isinstance(error, ImportError) and (error.name or "").startswith("ansible"):
        message += ": the controller has no such module_utils; install the collection or role that brings them"
    elif isinstance(error, (ImportError, SyntaxError)):
        version = sys.version.split()[0]
        message += (
            f" under {sys.executable}, Python {version}: install what it needs, or set ansible_python_interpreter"
        )
    details = traceback.format_exc().replace(folder + os.sep, "")
    print("\n" + json.dumps({"failed": True, "msg": masked(message), "exception": masked(details)}))


def main() -> None:
    folder, name = sys.path[0], sys.argv.pop()
    arguments = sys.stdin.buffer.read()
    try:
        # What the library makes as it loads is never garbage, so searching it is wasted time.
        gc.disable()
        from ansible.module_utils import basic

        gc.freeze()
        gc.enable()
        basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = arguments, "legacy"
        # A module that starts itself again under another interpreter reads these two.
        whereabouts = {"_module_fqn": name, "_modlib_path": folder}
        runpy.run_module(name, init_globals=whereabouts, run_name="__main__", alter_sys=True)
    except Exception as error:
        report(error, folder)
        sys.exit(1)


main()
