"""A key for source code, so that a result belongs to the code that made it."""

import ast
import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from itertools import accumulate
from pathlib import Path
from typing import Any

from iliar.keys import short_key

# Upgrading these does not start every run afresh.
LIBRARIES = {"iliar", "pytorch_lightning", "timm", "torch", "torchmetrics", "torchvision"}


def user_code_key(config: Any) -> str:
    """Of the user's own classes that plain config values name. Empty if they name none."""
    keys = []
    for target in sorted({*_targets(config)}):
        if target.partition(".")[0] not in LIBRARIES:
            with suppress(ImportError, AttributeError, ValueError):  # building it will say why
                keys.append(_loaded_code_key(target, pkgutil.resolve_name(target)))
    return short_key(repr(keys)) if keys else ""


def package_key(folder: Path) -> str:
    """Of all the Python and YAML under a folder, also behind links, as `conf/` is in a checkout."""
    walk = os.walk(folder, followlinks=True)
    paths = sorted(Path(parent, name) for parent, _, names in walk for name in names)
    sources = [path.read_bytes() for path in paths if path.suffix in (".py", ".yaml")]
    return short_key(repr(sources))


def _targets(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _targets(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _targets(item)
    elif key in ("_target_", "loss") and "." in str(value):
        yield str(value).replace(":", ".")


@cache
def _loaded_code_key(target: str, loaded: object) -> str:
    """Of its module and the user's modules that it imports.

    Cached by the `loaded` class, because a sweep goes on with that class if its file is edited.
    """
    package, sources, waiting = target.partition(".")[0], {}, [target]
    while waiting:
        for module in accumulate(waiting.pop().split("."), "{}.{}".format):
            if module not in sources and (path := _users_file(module, package)):
                sources[module] = _without_comments(path)
                parent = module if path.stem == "__init__" else module.rpartition(".")[0]
                waiting += _imports(sources[module], parent)
    return short_key(repr(sorted(sources.items())))


def _users_file(module: str, own_package: str) -> Path | None:
    """None for a library. An installed package is the user's if the config names it."""
    top = module.partition(".")[0]
    if top in LIBRARIES or top in sys.stdlib_module_names:
        return None
    try:
        spec = find_spec(top)
        if top != own_package and (spec is None or "-packages" in str(spec)):
            return None
        spec = find_spec(module)
    except (ImportError, ValueError):  # it is a class or a function in a module
        return None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None


def _imports(source: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def _without_comments(path: Path) -> str:
    try:
        return ast.unparse(ast.parse(path.read_bytes()))
    except SyntaxError:  # in a module that is imported only later, or never
        return repr(path.read_bytes())
