"""Ansible's undefined values, which from 2.19 can be made only while it evaluates a template."""

from __future__ import annotations

import contextvars
import functools
from typing import Any, Callable

from ansible import template
from jinja2 import Undefined, UndefinedError

from . import trust


@functools.cache
def evaluation() -> contextvars.Context:
    """Returns the state of a thread that is in the middle of a template."""
    from ansible.parsing.dataloader import DataLoader

    states = []

    def capture() -> str:
        states.append(contextvars.copy_context())
        return ""

    template.Templar(loader=DataLoader(), variables={"capture": capture}).template(trust.trusted("{{ capture() }}"))
    return states[0]


def as_if_in_template(work: Callable[[], Any]) -> Any:
    """Spares work the cost of compiling a template around it."""
    return evaluation().copy().run(work)


def make(reason: str) -> Any:
    return as_if_in_template(lambda: template.AnsibleUndefined(hint=reason))


def reason_for(value: object) -> str | None:
    """Returns why a value is undefined, or why the one is whose use raised it; otherwise None."""
    if isinstance(value, UndefinedError) and not trust.MARKS_TRUSTED:
        return str(value)
    if isinstance(value, BaseException):
        value = getattr(value, "source", None)
    return str(value._undefined_message) if isinstance(value, Undefined) else None
