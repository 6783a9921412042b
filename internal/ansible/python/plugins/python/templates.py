"""Runs filters, tests and lookups."""

from __future__ import annotations

from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from . import codec, loading, trust, undefined


def apply(kind: str, name: str, arguments: list[Any], keywords: dict[str, Any], variables: codec.Remote) -> Any:
    """Runs a filter or a test, whose input is the first of arguments."""
    plugin = loading.find(kind, name)
    function = plugin.j2_function
    wanted = getattr(function, "jinja_pass_arg", None)  # the context, or only the environment
    if wanted is None:
        return undefined.as_if_in_template(lambda: codec.encode(function(*arguments, **keywords)))
    # Drover has checked that name is only a name.
    operator = "|" if kind == "filter" else "is"
    expression = f"_drover_input {operator} {name}(*_drover_arguments, **_drover_keywords)"
    visible = variables.copy() if getattr(wanted, "name", "") == "context" else {}
    return evaluate(expression, visible, input=arguments[0], arguments=arguments[1:], keywords=keywords)


def lookup(name: str, terms: list[Any], keywords: dict[str, Any], variables: codec.Remote) -> Any:
    expression = "query(_drover_name, *_drover_terms, **_drover_keywords)"
    return evaluate(expression, variables.copy(), name=loading.plain(name), terms=terms, keywords=keywords)


def evaluate(expression: str, variables: dict[str, Any], **values: Any) -> Any:
    """Has Ansible evaluate a call, for a plugin that expects to be inside a template.

    The result is taken on its way out, before Ansible turns it into what a variable can hold.
    """
    results = []

    def keep(result: Any) -> str:
        results.append(codec.encode(result))
        return ""

    files = DataLoader()
    files.set_basedir(loading.plain(variables.get("playbook_dir", ".")))
    ours = {"_drover_" + name: value for name, value in dict(values, keep=keep).items()}
    templar = Templar(loader=files, variables=variables | ours)
    templar.template(trust.trusted("{{ _drover_keep(" + loading.plain(expression) + ") }}"))
    return results[0]
