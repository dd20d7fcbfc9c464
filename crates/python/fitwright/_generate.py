"""Makes the classes from the registry's own account of each setting.

`python -m fitwright._generate FOLDER` writes their stubs, and those of the metric functions.
"""

import inspect
import json
import re
import sys
import textwrap
from collections.abc import Callable
from inspect import Parameter
from pathlib import Path
from typing import Any

from . import _fitwright
from ._estimators import Classifier, Estimator, Regressor
from ._specs import CLASSES, Configured, parameter_name
from ._steps import Splitter, Step

Entry = dict[str, Any]

# As in scikit-learn, these may be given without their names.
_MAIN_SETTINGS = ("alpha", "c", "n_estimators", "n_neighbors")
# The name, default, annotation and documentation of a parameter that is Python's own.
Extra = tuple[str, Any, str, str]
_N_JOBS: Extra = (
    "n_jobs",
    None,
    "int | None",
    "The number of threads. By default there is one a processor, unless threadpoolctl or joblib "
    "sets a limit. The result is the same on any number.",
)
_VERBOSE: Extra = (
    "verbose",
    False,
    "bool | Progress",
    "Whether to print progress, or a function of `(stage, done, total, loss)` to call with it.",
)


def entries() -> list[Entry]:
    """The registry's entries, each type once, with the `tasks` that it serves."""
    by_type: dict[str, Entry] = {}
    for entry in json.loads(_fitwright.entries()):
        by_type.setdefault(entry["type_name"], entry | {"tasks": []})["tasks"].append(entry["task"])
    return list(by_type.values())


def hint(kind: dict[str, Any]) -> str:
    """The annotation for a kind of setting."""
    match kind["kind"]:
        case "names":
            return f"Literal[{', '.join(map(json.dumps, kind['of']))}]"
        case "list":
            return f"Iterable[{hint(kind['of'])}]"
        case "map":
            return f"Mapping[Any, {hint(kind['of'])}] | Iterable[Any]"
        case "optional":
            return f"{hint(kind['of'])} | None"
        case "either":
            return " | ".join(map(hint, kind["of"]))
        case "metric":
            return "str | Metric | Iterable[str | Metric]"
        case "splitter":
            return "int | str | Splitter | Any"
    simple = {"bool": "bool", "integer": "int", "number": "float", "text": "str"}
    return simple.get(kind["kind"], "Any")


def parameters(entry: Entry) -> list[tuple[Parameter, str]]:
    """Each parameter and its documentation. `None` leaves a setting to the library."""
    listed = []
    for position, setting in enumerate(entry["settings"]):
        key, annotation = setting["name"], hint(setting["kind"])
        default = (entry["defaults"] or {}).get(key)
        if key in entry["required"]:
            default = Parameter.empty
        elif (
            not isinstance(default, bool | int | float | str) or setting["kind"]["kind"] == "metric"
        ):
            default, annotation = None, annotation.removesuffix(" | None") + " | None"
        is_main = key in _MAIN_SETTINGS if entry["role"] == "estimator" else position == 0
        is_positional = is_main or key in entry["required"]
        kind = Parameter.POSITIONAL_OR_KEYWORD if is_positional else Parameter.KEYWORD_ONLY
        name = parameter_name(key, entry)
        listed.append(
            (Parameter(name, kind, default=default, annotation=annotation), _prose(setting["doc"]))
        )
    extras = {"estimator": [_N_JOBS, _VERBOSE], "step": [_N_JOBS]}.get(entry["role"], [])
    for name, default, annotation, doc in extras:
        listed.append(
            (Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation), doc)
        )
    return sorted(listed, key=lambda pair: (pair[0].kind, pair[0].default is not Parameter.empty))


def _prose(doc: str) -> str:
    """Rust's documentation without its links."""
    return re.sub(r"\[([^\]]+)\]\([\w:]+\)|\[(`[^`]+`)\]", r"\1\2", " ".join(doc.split()))


def docstring(about: str, listed: list[tuple[Parameter, str]]) -> str:
    lines = [f"{about}.", *(["", "Parameters", "----------"] if listed else [])]
    for parameter, doc in listed:
        lines += [
            f"{parameter.name} : {parameter.annotation}",
            *textwrap.wrap(doc, 88, initial_indent="    ", subsequent_indent="    "),
        ]
    return "\n".join(lines)


class Metric(Configured):
    """A metric with its settings, for `scoring`. `fitwright.metrics` has each as a function."""


def _base(entry: Entry) -> type[Configured]:
    if entry["role"] != "estimator":
        return {"step": Step, "splitter": Splitter, "metric": Metric}[entry["role"]]
    if len(entry["tasks"]) > 1:
        return Estimator
    return Regressor if entry["tasks"] == ["regression"] else Classifier


def _initializer(listed: list[Parameter]) -> Callable[..., None]:
    signature = inspect.Signature(
        [Parameter("self", Parameter.POSITIONAL_OR_KEYWORD), *listed], return_annotation=None
    )
    defaults = {parameter.name: parameter.default for parameter in listed}

    def __init__(self: object, /, *args: Any, **kwargs: Any) -> None:
        given = signature.bind(self, *args, **kwargs).arguments
        vars(self).update({name: given.get(name, default) for name, default in defaults.items()})

    __init__.__signature__ = signature  # type: ignore[attr-defined]
    __init__.__annotations__ = {p.name: p.annotation for p in listed} | {"return": None}
    return __init__


def make_classes() -> dict[str, type[Configured]]:
    classes = {}
    for entry in entries():
        listed = parameters(entry)
        namespace = {
            "__module__": "fitwright",
            "__doc__": docstring(entry["about"], listed),
            "__init__": _initializer([parameter for parameter, _ in listed]),
            "_name": entry["name"],
            "_defaults": {parameter.name: parameter.default for parameter, _ in listed},
            "_tasks": tuple(entry["tasks"]),
            "_settings": {
                parameter_name(s["name"], entry): (s["name"], s["kind"]) for s in entry["settings"]
            },
        }
        classes[entry["type_name"]] = cls = type(entry["type_name"], (_base(entry),), namespace)
        CLASSES.update({(entry["name"], task): cls for task in entry["tasks"]})
    return classes


_HEAD = "# Written by `cargo xtask python-stubs`.\n"


def stub_parameters(listed: list[Parameter], indent: str) -> str:
    """One parameter a line. A default is left out, since only the library holds those."""
    lines = []
    for position, parameter in enumerate(listed):
        if parameter.kind == Parameter.KEYWORD_ONLY and (
            position == 0 or listed[position - 1].kind != parameter.kind
        ):
            lines.append("*")
        default = "" if parameter.default is Parameter.empty else " = ..."
        lines.append(f"{parameter.name}: {parameter.annotation}{default}")
    return "".join(f"{indent}{line},\n" for line in lines)


def stubs() -> dict[str, str]:
    """The text of each stub file."""
    from ._measure import make_functions

    imports = "from collections.abc import Iterable, Mapping\nfrom typing import Any, Literal\n"
    classes = [
        f"{_HEAD}{imports}\nfrom ._estimators import Classifier, Estimator, Regressor\n"
        "from ._generate import Metric\nfrom ._steps import Splitter, Step\n"
        "from ._threads import Progress\n"
    ]
    for entry in entries():
        listed = stub_parameters([parameter for parameter, _ in parameters(entry)], " " * 8)
        classes.append(
            f'class {entry["type_name"]}({_base(entry).__name__}):\n    """{entry["about"]}."""\n\n'
            f"    def __init__(\n        self,\n{listed}    ) -> None: ...\n"
        )
    functions = [f"{_HEAD}{imports}"]
    for name, function in sorted(make_functions().items()):
        listed = stub_parameters(list(inspect.signature(function).parameters.values()), " " * 4)
        functions.append(f"def {name}(\n{listed}) -> float: ...\n")
    return {"_classes.pyi": "\n".join(classes), "metrics.pyi": "\n".join(functions)}


if __name__ == "__main__":
    for file, text in stubs().items():
        (Path(sys.argv[1]) / file).write_text(text, encoding="utf-8")
