"""Classes that the config names by `_target_`."""

import inspect
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated, Any

from hydra.utils import instantiate as hydra_instantiate
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    create_model,
    model_serializer,
    model_validator,
)

from iliar.errors import UserError
from iliar.settings import Settings


def _has_target(keys: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(keys.get("_target_"), str):
        raise ValueError("it needs a _target_ that names a class")
    return keys


# The keys of a library's or a user's class, such as a callback, which checks them itself.
Target = Annotated[dict[str, Any], AfterValidator(_has_target)]


def instantiate(
    key: str, keys: Target, *arguments: Any, defaults: dict[str, Any] | None = None, **keywords: Any
) -> Any:
    """Hydra's `instantiate`, with errors in one line that name `key`, the place in the config.

    Of `defaults`, the class gets those that it has a parameter for and that `keys` leave open.
    """
    with _as_user_error(key, keys):
        # In two steps, so that Hydra does not copy the objects among the arguments.
        factory = hydra_instantiate(keys, _partial_=True, _convert_="all")
        for name, value in (defaults or {}).items():
            if name not in keys and name in inspect.signature(factory).parameters:
                keywords[name] = value
        return factory(*arguments, **keywords)


def check_target(key: str, keys: Target) -> None:
    """Refuse a class that is not there, or a key that it does not take, without making one."""
    with _as_user_error(key, keys):
        factory = hydra_instantiate({"_target_": keys["_target_"]}, _partial_=True)
        names = dict.fromkeys(name for name in keys if not name.startswith("_"))
        inspect.signature(factory).bind_partial(**names)


@contextmanager
def _as_user_error(key: str, keys: Target) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a constructor can refuse its keys in any way
        reason = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
        raise UserError(
            f"{key}: cannot make a {keys['_target_']} ({reason}); check its keys, and that its "
            "module is installed or in the working folder."
        ) from error


class Component(Settings):
    """A model, controller or simulator, with its keys checked against its own signature.

    The class gets what it works on as its first argument, and the config keys as keywords.
    """

    target: str
    arguments: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _from_config(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        target = _has_target(keys)["_target_"]
        given = {key: value for key, value in keys.items() if key != "_target_"}
        return {"target": target, "arguments": dict(_signature(target).model_validate(given))}

    @model_serializer(mode="wrap")
    def _to_config(self, serialise: Any) -> dict[str, Any]:
        return {"_target_": self.target, **serialise(self)["arguments"]}

    @property
    def factory(self) -> Any:
        return pkgutil.resolve_name(self.target)

    def changed(self, **arguments: Any) -> "Component":
        return self.model_copy(update={"arguments": self.arguments | arguments})

    def build(self, subject: Any) -> Any:
        return self.factory(subject, **self.arguments)


@cache
def _signature(target: str) -> type[BaseModel]:
    try:
        factory = pkgutil.resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise ValueError(
            f"cannot import {target} ({error}); install it, or put it in the working folder"
        ) from error
    _, *parameters = inspect.signature(factory, eval_str=True).parameters.values()
    fields: dict[str, Any] = {
        each.name: (
            Any if each.annotation is each.empty else each.annotation,
            ... if each.default is each.empty else each.default,
        )
        for each in parameters
        if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    }
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    rules = ConfigDict(
        extra="allow" if takes_any else "forbid", allow_inf_nan=False, arbitrary_types_allowed=True
    )
    return create_model(target, __config__=rules, **fields)
