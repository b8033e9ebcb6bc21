"""Spells the types and signatures in rustdoc's JSON as Rust does, without paths or the names of arguments."""

from collections.abc import Iterable
from typing import Any

Json = Any


def tagged(value: Json) -> tuple[str, Json]:
    """The variant of an enumeration, and what it holds."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def enclosed(opening: str, parts: Iterable[str], closing: str = "") -> str:
    text = ", ".join(parts)
    return f"{opening}{text}{closing}" if text else ""


def type_of(value: Json) -> str:
    kind, inner = tagged(value)
    match kind:
        case "generic" | "primitive" | "lifetime":
            return str(inner)
        case "type":
            return type_of(inner)
        case "const":
            return str(inner["expr"])
        case "resolved_path":
            return path(inner)
        case "tuple":
            return f"({', '.join(map(type_of, inner))})"
        case "slice":
            return f"[{type_of(inner)}]"
        case "array":
            return f"[{type_of(inner['type'])}; {inner['len']}]"
        case "borrowed_ref":
            lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
            return f"&{lifetime}{'mut ' * inner['is_mutable']}{type_of(inner['type'])}"
        case "raw_pointer":
            return f"*{'mut' if inner['is_mutable'] else 'const'} {type_of(inner['type'])}"
        case "impl_trait":
            return f"impl {bounds(inner)}"
        case "dyn_trait":
            traits = [path(each["trait"]) for each in inner["traits"]]
            return "dyn " + " + ".join(filter(None, [*traits, inner["lifetime"]]))
        case "qualified_path":
            return f"{type_of(inner['self_type'])}::{inner['name']}{arguments(inner['args'])}"
        case "function_pointer":
            return f"{qualifiers(inner['header'])}fn{signature(inner['sig'])}"
    raise ValueError(f"rustdoc has a form of type that this script cannot spell: {value}")


def path(value: Json) -> str:
    return f"{value['path'].split('::')[-1]}{arguments(value['args'])}"


def arguments(value: Json) -> str:
    if value is None:
        return ""
    kind, inner = tagged(value)
    if kind == "parenthesized":
        return f"({', '.join(map(type_of, inner['inputs']))}){result(inner['output'])}"
    return enclosed("<", [*map(type_of, inner["args"]), *map(constraint, inner["constraints"])], ">")


def constraint(value: Json) -> str:
    kind, inner = tagged(value["binding"])
    return (
        f"{value['name']} = {type_of(inner)}" if kind == "equality" else f"{value['name']}: {bounds(inner)}"
    )


def bounds(values: Json) -> str:
    def bound(kind: str, inner: Json) -> str:
        if kind == "trait_bound":
            return ("?" if inner["modifier"] == "maybe" else "") + path(inner["trait"])
        return (
            str(inner) if kind == "outlives" else enclosed("use<", (tagged(each)[1] for each in inner), ">")
        )

    return " + ".join(bound(*tagged(value)) for value in values)


def bounded(name: str, by: str) -> str:
    return f"{name}: {by}" if by else name


def parameters(generics: Json) -> str:
    def parameter(name: str, kind: str, inner: Json) -> str:
        if kind == "lifetime":
            return bounded(name, " + ".join(inner["outlives"]))
        if kind == "const":
            return f"const {name}: {type_of(inner['type'])}"
        default = f" = {type_of(inner['default'])}" if inner["default"] else ""
        return "" if inner["is_synthetic"] else bounded(name, bounds(inner["bounds"])) + default

    spelt = (parameter(each["name"], *tagged(each["kind"])) for each in generics["params"])
    return enclosed("<", filter(None, spelt), ">")


def conditions(generics: Json) -> str:
    def condition(kind: str, inner: Json) -> str:
        if kind == "lifetime_predicate":
            return bounded(inner["lifetime"], " + ".join(inner["outlives"]))
        return bounded(type_of(inner["type"]), bounds(inner["bounds"]))

    return enclosed(" where ", sorted(condition(*tagged(each)) for each in generics["where_predicates"]))


def result(value: Json) -> str:
    return f" -> {type_of(value)}" if value else ""


def signature(value: Json) -> str:
    inputs = (
        type_of(of).replace("Self", "self") if name == "self" else type_of(of) for name, of in value["inputs"]
    )
    return f"({', '.join(inputs)}){result(value['output'])}"


def qualifiers(header: Json) -> str:
    return "".join(f"{word} " for word in ("const", "async", "unsafe") if header[f"is_{word}"])
