"""Runs an inventory plugin over what the earlier sources have made."""

from __future__ import annotations

import copy
from typing import Any

from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader

from . import codec, loading


class Files(DataLoader):  # type: ignore[misc]
    """Gives the plugin its own file as Drover read it, since only Drover has the vault's passwords."""

    def __init__(self, path: str, content: dict[str, Any]) -> None:
        super().__init__()
        self.own_path, self.own_content = path, content

    def load_from_file(self, file_name: str, *arguments: Any, **keywords: Any) -> Any:
        if file_name == self.own_path:
            return copy.deepcopy(self.own_content)
        return super().load_from_file(file_name, *arguments, **keywords)


def parse(name: str, path: str, content: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    """Returns every host and group, each with only the variables that the plugin has set."""
    path = loading.plain(path)
    plugin = loading.find("inventory", name)
    if not plugin.verify_file(path):
        raise ValueError(
            "the plugin refuses this file: most want their own name and .yml at its end, as in aws_ec2.yml"
        )
    inventory = restore(before)
    known = {id(entity): dict(entity.vars) for entity in [*inventory.hosts.values(), *inventory.groups.values()]}
    priorities = {name: group.priority for name, group in inventory.groups.items()}
    entities = [*inventory.hosts.values(), *inventory.groups.values()]  # kept, so that no id is used again
    inventory.current_source = path
    plugin.parse(inventory, Files(path, content), path, cache=True)
    if getattr(plugin, "_cache", None) and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    del entities

    def news(entity: Any) -> dict[str, Any]:
        old = known.get(id(entity), {})
        changed = {key: value for key, value in entity.vars.items() if key not in old or old[key] is not value}
        if getattr(entity, "priority", 1) != priorities.get(entity.name, 1) and hasattr(entity, "priority"):
            changed["ansible_group_priority"] = entity.priority
        return changed

    return {
        "hosts": [{"name": host.name, "vars": codec.encode(news(host), True)} for host in inventory.hosts.values()],
        "groups": [
            {
                "name": group.name,
                "vars": codec.encode(news(group), True),
                "hosts": [host.name for host in group.hosts],
                "children": [child.name for child in group.child_groups],
            }
            for group in inventory.groups.values()
        ],
    }


def restore(before: dict[str, Any]) -> Any:
    inventory = InventoryData()
    inventory.processed_sources = [loading.plain(source) for source in before["sources"]]
    for host in before["hosts"]:
        inventory.add_host(loading.plain(host["name"]))
        inventory.hosts[host["name"]].vars.update(host["vars"])
    names = {group["name"]: inventory.add_group(loading.plain(group["name"])) for group in before["groups"]}
    for group in before["groups"]:
        own = inventory.groups[names[group["name"]]]
        for key, value in group["vars"].items():
            own.set_variable(loading.plain(key), value)
        for child in group["children"]:
            own.add_child_group(inventory.groups[names[child]])
        for host in group["hosts"]:
            own.add_host(inventory.hosts[host])
    return inventory
