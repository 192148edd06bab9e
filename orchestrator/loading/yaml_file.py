"""Reading YAML into settings, with errors that name the line, the key and the nearest valid spelling."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, MappingNode, Node, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from models.errors import InputError, did_you_mean
from orchestrator.loading import dates
from workers.file_tree import require_size
from workers.text import decoded

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 20

Key = tuple[str, ...]
Model = TypeVar("Model", bound=BaseModel)


@dataclass
class Document:
    """Every scalar stays text until a setting gives it a type, so `007`, `no` and `7:30` mean what they say."""

    name: str
    content: Any = None
    lines: dict[Key, int] = field(default_factory=dict)
    _values: int = 0

    def where(self, key: Key) -> str:
        """The file, and the line of the key or of the nearest section around it."""
        lines = [self.lines[key[:length]] for length in range(len(key), 0, -1) if key[:length] in self.lines]
        return f"{self.name}, line {lines[0]}" if lines else self.name

    def _plain(self, node: Node, key: Key) -> Any:
        self._values += 1
        if self._values > MAX_VALUES or len(key) > MAX_DEPTH:
            raise InputError(f"{self.name} is over the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        if isinstance(node, SequenceNode):
            return [self._plain(item, (*key, str(index))) for index, item in enumerate(node.value)]
        if not isinstance(node, MappingNode):
            return None if str(node.tag).endswith(":null") else node.value
        content = {}
        for name_node, value in node.value:
            name, line = name_node.value, name_node.start_mark.line + 1
            if not isinstance(name, str):
                raise InputError(f"{self.name}, line {line}: a key must be a word.")
            if name in content:
                raise InputError(f'{self.name}, line {line}: "{name}" is already on line {self.lines[*key, name]}.')
            self.lines[*key, name] = line
            content[name] = self._plain(value, (*key, name))
        return content


def parse(text: str, name: str) -> Document:
    document = Document(name)
    try:
        root = YAML(typ="safe", pure=True).compose(text)
    except MarkedYAMLError as error:
        hint = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
        raise InputError(
            f"{name}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}.{hint}"
        ) from None
    except YAMLError as error:
        raise InputError(f"{name} is not valid YAML: {error}") from None
    except RecursionError:
        raise InputError(f"{name} is over the limit of {MAX_DEPTH} levels.") from None
    document.content = None if root is None else document._plain(root, ())
    return document


def read(path: Path, day: date | None = None) -> Document:
    """A file that holds keys and values. With a `day`, its references to the date are filled in."""
    require_size(path, MAX_BYTES)
    if (text := decoded(path.read_bytes())) is None:
        raise InputError(f"{path} is not text. Save it as YAML in UTF-8.")
    document = parse(dates.fill_in(text, day) if day else text, path.name)
    if not isinstance(document.content, dict):
        raise InputError(f"{path} should hold YAML keys and values, such as `name: my_city`.")
    return document


def keys_of(model: type[BaseModel], prefix: Key = ()) -> Iterator[Key]:
    """Every valid key, with `*` for a name that the user chooses."""
    for name, declared in model.model_fields.items():
        yield (*prefix, name)
        named = get_origin(declared.annotation) is dict
        for inner, suffix in (
            (declared.annotation, ()),
            *((it, ("*",) * named) for it in get_args(declared.annotation)),
        ):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from keys_of(inner, (*prefix, name, *suffix))


def validate(model: type[Model], content: Any, where: Callable[[Key], str], problems: list[str]) -> Model | None:
    """The settings, or else a line in `problems` for each thing that is wrong with them."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        problems += _explain(error, model, where)
        return None


def _explain(error: ValidationError, model: type[BaseModel], where: Callable[[Key], str]) -> list[str]:
    problems = []
    for detail in error.errors():
        key, value = tuple(map(str, detail["loc"])), detail["input"]
        if detail["type"] == "extra_forbidden":
            problem = f"unknown key.{_suggest_key(key, model)}"
        elif detail["type"] == "missing":
            problem = "is required."
        else:
            rule = re.sub(r"^(Value error,|Input|String|List|Tuple) ", "", detail["msg"]).rstrip(".")
            rule = re.sub(r"a valid dictionary.*", "a section with keys", rule).replace("tuple", "list")
            rule = re.sub(r", unable to parse.*| after validation| for <class.*", "", rule)
            shown = "" if isinstance(value, dict) else f", not {_show(value)}"
            choices = re.findall(r"'(.*?)'", detail["msg"]) if detail["type"] == "literal_error" else []
            problem = f"{rule}{shown}.{did_you_mean(str(value), choices)}"
        problems.append(": ".join(filter(None, (where(key), ".".join(key), problem))))
    return problems


def _show(value: object) -> str:
    return f"[{', '.join(map(str, value))}]"[:80] if isinstance(value, list) else f'"{str(value)[:80]}"'


def _suggest_key(key: Key, model: type[BaseModel]) -> str:
    """A near spelling in the same section, or else the same key in another section."""
    valid = list(keys_of(model))
    siblings = [
        it[-1] for it in valid if len(it) == len(key) and all(a in (b, "*") for a, b in zip(it[:-1], key, strict=False))
    ]
    elsewhere = [f' Did you mean "{".".join(it)}"?' for it in valid if it[-1] == key[-1]]
    return did_you_mean(key[-1], siblings) or "".join(elsewhere[:1]) or f" Valid keys here: {', '.join(siblings)}."
