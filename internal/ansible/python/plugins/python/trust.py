"""Says which text may be evaluated as a template.

From 2.19 Ansible evaluates only text that is marked as trusted. Before that it evaluated
all text that was not marked as unsafe.
"""

from typing import Any

from ansible import template

MARKS_TRUSTED = hasattr(template, "trust_as_template")


def trusted(text: str) -> Any:
    return template.trust_as_template(text) if MARKS_TRUSTED else text


def untrusted(text: str) -> Any:
    if MARKS_TRUSTED:
        return text
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(text)


def is_trusted(text: str) -> bool:
    """Under the older scheme a plugin's word cannot be told from a cloud's, so neither counts."""
    return MARKS_TRUSTED and bool(template.is_trusted_as_template(text))
