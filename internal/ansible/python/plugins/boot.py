"""Makes a package of the sources that arrive first on the pipe, and runs it. Nothing touches the disk."""

import sys

# The working folder may be anyone's: import nothing from it.
sys.path[:] = [folder for folder in sys.path if folder]

import importlib
import json
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Optional

PACKAGE = "drover_bridge"


class Importer:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = {f"{PACKAGE}.{file[:-3]}".removesuffix(".__init__"): text for file, text in sources.items()}

    def find_spec(self, name: str, path: object = None, target: object = None) -> Optional[ModuleSpec]:
        if name not in self.sources:
            return None
        return ModuleSpec(name, self, is_package=name == PACKAGE)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(compile(self.sources[module.__name__], f"<{module.__name__}>", "exec"), vars(module))


with open(3, "rb") as requests, open(4, "wb") as replies:
    sys.meta_path.append(Importer(json.loads(requests.readline())))
    importlib.import_module(PACKAGE + ".server").serve(requests, replies)
