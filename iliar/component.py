"""A class named by `_target_`, with its config keys checked against its own signature."""

import inspect
import pkgutil
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model, model_serializer, model_validator

from iliar.settings import Settings


class Component(Settings):
    """The class gets what it works on as its first argument, and the config keys as keywords."""

    target: str
    arguments: dict[str, Any]

    @model_validator(mode="before")
    @classmethod
    def _from_config(cls, keys: Any) -> Any:
        if not isinstance(keys, dict):
            return keys
        if not isinstance(target := keys.get("_target_"), str):
            raise ValueError("it needs a _target_ that names a class")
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
