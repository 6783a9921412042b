"""Finds plugins with Ansible's own loaders, which are not safe for threads."""

from __future__ import annotations

import os
import re
import threading
from typing import Any

from ansible.plugins import loader
from ansible.utils.collection_loader import AnsibleCollectionConfig

lock = threading.RLock()
own_folders: set[str] = set()
known_playbooks: list[str] = []
started = False

PLUGIN_FILE = re.compile(r"/ansible_collections/\w+/\w+/plugins/|/plugins/(filter|test|lookup|inventory)/(?!__init__)")


def loader_for(kind: str) -> Any:
    return getattr(loader, kind + "_loader")


def configure(playbooks: list[str], folders: dict[str, list[str]]) -> None:
    """Adds the playbooks' folders, for their collections, and each kind of plugin's."""
    global started
    with lock:
        if not started and hasattr(loader, "init_plugin_loader"):
            loader.init_plugin_loader()
        started = True
        if playbooks != known_playbooks:
            known_playbooks[:] = playbooks
            AnsibleCollectionConfig.playbook_paths = [plain(folder) for folder in playbooks]
        for kind, paths in folders.items():
            for path in paths:
                own_folders.update((path + os.sep, os.path.realpath(path) + os.sep))
                loader_for(kind).add_directory(plain(path))


def plain(text: str) -> str:
    """Drops the mark that older versions put on untrusted text, from a name or a path."""
    return "".join(text)


def is_own(path: str) -> bool:
    return path.startswith(tuple(own_folders))


def is_plugin_file(path: str) -> bool:
    return is_own(path) or PLUGIN_FILE.search(path) is not None


def find(kind: str, name: str) -> Any:
    with lock:
        try:
            return loader_for(kind).get(plain(name))
        except KeyError:  # how a missing collection is reported
            return None


def describe(kind: str, name: str) -> dict[str, bool]:
    plugin = find(kind, name)
    return {
        "found": plugin is not None,
        "own": is_own(getattr(plugin, "_original_path", "")),
        "accepts_undefined": bool(getattr(plugin, "accept_args_markers", False)),
    }
