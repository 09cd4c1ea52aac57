"""Turns the settings dataclasses into flags and KITHGUARD_* variables."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter whose type is a settings dataclass with one option for each of its fields."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {
        parameter.name: parameter.annotation
        for parameter in parameters
        if dataclasses.is_dataclass(parameter.annotation)
    }
    own = [p.replace(kind=p.KEYWORD_ONLY) for p in parameters if p.name not in groups]
    options = [_option(group, field) for group in groups.values() for field in dataclasses.fields(group)]

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            given = {field.name: values.pop(field.name) for field in dataclasses.fields(group)}
            values[name] = group(**{key: _split(value) for key, value in given.items() if value is not None})
        command(**values)

    run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *options)}
    return run


def _split(value: Any) -> Any:
    """A repeatable setting may also be written with commas, as is usual in a variable."""
    if not isinstance(value, list):
        return value
    return tuple(part.strip() for item in value for part in item.split(",") if part.strip())


def _option(group: type, field: dataclasses.Field[Any]) -> inspect.Parameter:
    repeatable = field.type == Sequence[str]
    option = typer.Option(
        f"--{field.name.replace('_', '-')}",
        envvar=f"KITHGUARD_{field.name.upper()}",
        rich_help_panel=group.__name__.removesuffix("Settings"),
        **field.metadata,
    )
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if repeatable else field.default,
        annotation=Annotated[list[str] | None if repeatable else field.type, option],
    )
