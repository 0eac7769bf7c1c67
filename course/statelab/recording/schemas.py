"""What a state schema declares: types, defaults, and reducers that LangGraph won't find."""

import collections.abc
import dataclasses
import functools
import inspect
import typing
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any

from annotated_types import BaseMetadata
from langchain_core.messages import AnyMessage, BaseMessage
from pydantic import BaseModel, TypeAdapter, ValidationError
from typing_extensions import is_typeddict

from statelab.recording.model import Key, Snapshot
from statelab.recording.reducers import reducer_fault
from statelab.recording.snapshots import freeze, shorten

_WRAPPERS = (Annotated, typing.Required, typing.NotRequired)
_KINDS: dict[type, tuple[str, ...]] = {
    NoneType: ("None",),
    bool: ("bool", "number"),
    int: ("number", "bool"),
    float: ("number",),
    str: ("str",),
    list: ("list",),
    dict: ("dict",),
    set: ("set",),
    frozenset: ("set",),
    tuple: ("tuple",),
    BaseMessage: ("message",),
    BaseModel: ("object",),
}


def describe_key(name: str, schemas: Iterable[type], reducer: Any) -> Key:
    """The key as the first of `schemas` that has it declares it."""
    schema = next((schema for schema in schemas if name in _hints(schema)), None)
    if schema is None:
        return Key(name, reducer=reducer and _function_name(reducer))
    annotation = _hints(schema)[name]
    key = Key(name, _type_name(annotation), kinds=_kinds(annotation))
    key = dataclasses.replace(key, item_kinds=_item_kinds(annotation), alias=_alias(schema, name))
    if reducer is None:
        return dataclasses.replace(
            key,
            ignored_reducer=next(_reducers_in(annotation), None),
            quoted_reducer=next(
                filter(_names_a_reducer, getattr(annotation, "__metadata__", ())), None
            ),
            inner_reducers=tuple(_inner_reducers(annotation)),
            dict_default=_default(schema, name) if is_typeddict(schema) else (),
        )
    return dataclasses.replace(
        key,
        reducer=_function_name(reducer),
        default=_default(schema, name),
        reducer_fault=reducer_fault(reducer),
    )


def _names_a_reducer(note: Any) -> bool:
    return isinstance(note, str) and note in ("add", "operator.add", "add_messages")


def _alias(schema: Any, name: str) -> str | None:
    field = schema.model_fields.get(name) if is_model(schema) else None
    if field is None or any(map(schema.model_config.get, ("populate_by_name", "validate_by_name"))):
        return None
    alias = field.validation_alias
    return alias if isinstance(alias, str) and alias != name else None


def is_model(schema: Any) -> bool:
    return inspect.isclass(schema) and issubclass(schema, BaseModel)


def implicit_fields(update: Any) -> set[str]:
    """The fields of a returned object that seem to hold their default only as nobody set them."""
    if isinstance(update, BaseModel):
        unset = set(type(update).model_fields) - update.model_fields_set
    elif dataclasses.is_dataclass(update):
        unset = {field.name for field in dataclasses.fields(update)}
    else:
        return set()
    kind: type = type(update)
    return {
        name for name in unset if _default(kind, name, call=False) == _field_snapshot(update, name)
    }


def _field_snapshot(update: Any, name: str) -> tuple[Snapshot]:
    return (freeze(getattr(update, name, None)),)


def _alternatives(annotation: Any) -> list[Any]:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin in _WRAPPERS:
        return _alternatives(arguments[0])
    if origin in (typing.Union, UnionType):
        return [inner for argument in arguments for inner in _alternatives(argument)]
    if origin is typing.Literal:
        return [type(value) for value in arguments]
    return [annotation]


def _kinds(annotation: Any) -> tuple[str, ...]:
    """Empty if any alternative of the type is one whose values a snapshot can't tell."""
    found = [_kinds_of_class(typing.get_origin(one) or one) for one in _alternatives(annotation)]
    return tuple(dict.fromkeys(kind for kinds in found for kind in kinds)) if all(found) else ()


def _kinds_of_class(kind: Any) -> tuple[str, ...]:
    if kind is collections.abc.Sequence:
        return ("list", "tuple")
    if not inspect.isclass(kind) or hasattr(kind, "with_config"):
        return ()
    if dataclasses.is_dataclass(kind):
        return ("object",)
    return next((_KINDS[base] for base in kind.__mro__ if base in _KINDS), ())


def _item_kinds(annotation: Any) -> tuple[str, ...]:
    lists = [one for one in _alternatives(annotation) if one is not NoneType]
    if len(lists) == 1 and typing.get_origin(lists[0]) in (list, collections.abc.Sequence):
        return next(map(_kinds, typing.get_args(lists[0])), ())
    return ()


def _inner_reducers(annotation: Any) -> Iterator[tuple[str, str]]:
    for one in _alternatives(annotation):
        if is_typeddict(one) or is_model(one) or dataclasses.is_dataclass(one):
            for name, inner in _hints(one).items():
                if reducer := next(_reducers_in(inner), None):
                    yield name, reducer


def _function_name(function: Any) -> str:
    while isinstance(function, functools.partial):
        function = function.func
    name: str = getattr(function, "__name__", type(function).__name__)
    if getattr(function, "__module__", None) == "_operator":
        return f"operator.{name}"
    return name.strip("<>").lstrip("_")


def validation_error(schema: Any, name: str, value: Any) -> str | None:
    """Why a Pydantic schema would refuse `value`. The schema's own validators are not run."""
    if not is_model(schema):
        return None
    if (field := schema.model_fields.get(name)) is None or _has_validators(schema, name):
        return None
    limits = [item for item in field.metadata if isinstance(item, BaseMetadata)]
    try:
        limited: Any = Annotated[field.annotation, None, *limits]
        TypeAdapter(limited).validate_python(value)
    except ValidationError as error:
        return error.errors()[0]["msg"]
    except Exception:  # a type that Pydantic can't check on its own
        return None
    return None


def _has_validators(schema: type[BaseModel], name: str) -> bool:
    """Whether the user's code gets to convert the value before its type is checked."""
    decorators = schema.__pydantic_decorators__
    return (
        any(item.info.mode != "after" for item in decorators.model_validators.values())
        or any(
            item.info.mode != "after" and {name, "*"} & set(item.info.fields)
            for item in decorators.field_validators.values()
        )
        or any(hasattr(item, "func") for item in schema.model_fields[name].metadata)
    )


def required_fields(schema: type) -> list[str]:
    if not dataclasses.is_dataclass(schema):
        return []
    missing = dataclasses.MISSING
    fields = dataclasses.fields(schema)
    return [f.name for f in fields if f.default is missing and f.default_factory is missing]


@functools.lru_cache(maxsize=128)
def _hints(schema: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(schema, include_extras=True)
    except Exception:
        return {}


def _type_name(annotation: Any) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation == AnyMessage:
        return "AnyMessage"
    if origin in _WRAPPERS:
        return _type_name(arguments[0])
    if origin in (typing.Union, UnionType):
        return " | ".join(map(_type_name, arguments))
    if origin is not None and arguments:
        return f"{_type_name(origin)}[{', '.join(map(_type_name, arguments))}]"
    if annotation is NoneType:
        return "None"
    if annotation is Ellipsis:
        return "..."
    return shorten(getattr(annotation, "__name__", None) or repr(annotation), 60)


def _reducers_in(annotation: Any) -> Iterator[str]:
    for item in getattr(annotation, "__metadata__", ()):
        if _takes_two_arguments(item):
            yield _function_name(item)
    arguments = typing.get_args(annotation)
    for inner in arguments[:1] if typing.get_origin(annotation) is Annotated else arguments:
        yield from _reducers_in(inner)


def _takes_two_arguments(item: Any) -> bool:
    if not callable(item) or inspect.isclass(item):
        return False
    try:
        inspect.signature(item).bind(None, None)
    except (TypeError, ValueError):
        return False
    return True


def _default(schema: type, name: str, *, call: bool = True) -> tuple[Snapshot, ...]:
    """`call=False` runs no factory of the user's own."""
    safe = (None, list, dict, set, dataclasses.MISSING)
    try:
        if issubclass(schema, BaseModel):
            field = schema.model_fields[name]
            if field.is_required() or not (call or field.default_factory in safe):
                return ()
            return (freeze(field.get_default(call_default_factory=True, validated_data={})),)
        if dataclasses.is_dataclass(schema):
            factory = schema.__dataclass_fields__[name].default_factory
            if not (call or factory in safe):
                return ()
            if factory is not dataclasses.MISSING:
                return (freeze(factory()),)
            default = schema.__dataclass_fields__[name].default
            return () if default is dataclasses.MISSING else (freeze(default),)
    except Exception:  # a factory that needs the other fields
        return ()
    return (freeze(vars(schema)[name]),) if name in vars(schema) else ()
