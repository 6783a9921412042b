"""Puts a plugin's exception into words."""

from __future__ import annotations

import traceback
from collections.abc import Iterator

from ansible.errors import AnsibleError

from . import loading


def causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def explain(error: BaseException) -> str:
    """Returns the outermost error that passed through a plugin's own file, with the last line there."""
    for cause in causes(error):
        if isinstance(cause, SyntaxError) and loading.is_plugin_file(cause.filename or ""):
            return f"{cause.filename}:{cause.lineno}: SyntaxError: {cause.msg}"
        for frame in reversed(traceback.extract_tb(cause.__traceback__)):
            if loading.is_plugin_file(frame.filename):
                return f"{frame.filename}:{frame.lineno}: {wording(cause)}"
    return wording(error)


def wording(error: BaseException) -> str:
    return str(error) if isinstance(error, AnsibleError) else f"{type(error).__name__}: {error}"
