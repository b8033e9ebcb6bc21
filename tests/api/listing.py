"""Lists the public API of crates from rustdoc's JSON, a line for each item, and compares it with the stored listings.

Usage: listing.py FOLDER_OF_JSON CRATE...

Ready-made tools stop at a re-export from another crate, and the facade consists of nothing else.
"""

import json
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import spelling
from spelling import Json, conditions, parameters, tagged, type_of

FOLDER, CRATES = Path(sys.argv[1]), sys.argv[2:]
# The compiler's own traits, which come and go with its versions.
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}
# These follow from private fields, and no caller of a numerical library leans on them.
UNPROMISED_TRAITS = {"RefUnwindSafe", "Unpin", "UnwindSafe"}

# An item's path where it is defined, and its kind. Unlike its number, that is the same in every crate.
Key = tuple[tuple[str, ...], str]


class Crate:
    def __init__(self, name: str) -> None:
        self.json = json.loads((FOLDER / f"{name}.json").read_text())
        self.numbers = {self.key(number): number for number in self.json["paths"]}

    def item(self, number: Json) -> Json:
        """None if it is private or hidden."""
        return self.json["index"].get(str(number))

    def items(self, numbers: Json) -> Iterator[Json]:
        return filter(None, map(self.item, numbers))

    def key(self, number: Json) -> Key:
        entry = self.json["paths"].get(str(number), {"path": ["tephrite", "hidden"], "kind": ""})
        return tuple(entry["path"]), entry["kind"]

    def mentions(self, value: Json) -> Iterator[Key]:
        """Those of our own types and traits that a part of the JSON names."""
        if isinstance(value, dict) and "path" in value and is_ours(key := self.key(value["id"])):
            yield key
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from self.mentions(part)


load = cache(Crate)


def is_ours(key: Key) -> bool:
    return key[0][0].startswith("tephrite")


def exports(crate: Crate, module: Json, prefix: str) -> Iterator[tuple[str, Key]]:
    """The public name and the definition of everything in a module and below it."""
    for item in crate.items(module["inner"]["module"]["items"]):
        kind, inner = tagged(item["inner"])
        name, key = (
            (inner["name"], crate.key(inner["id"]))
            if kind == "use"
            else (item["name"], crate.key(item["id"]))
        )
        if key[1] == "module" and is_ours(key):
            is_glob = kind == "use" and inner["is_glob"]
            yield from exports(*definition(key), prefix if is_glob else f"{prefix}{name}::")
        else:
            yield prefix + name, key


def definition(key: Key) -> tuple[Crate, Json]:
    crate = load(key[0][0])
    return crate, crate.item(crate.numbers[key])


def describe(crate: Crate, item: Json, name: str, public: set[Key]) -> Iterator[str]:
    """A line for an item, and for each of its fields, variants and trait methods."""
    kind, inner = tagged(item["inner"])
    generics = inner.get("generics") if kind != "struct_field" else None
    declared, where = (parameters(generics), conditions(generics)) if generics else ("", "")
    is_open = " (non-exhaustive)" * ("non_exhaustive" in item["attrs"])
    members: list[Json] = []
    match kind:
        case "function":
            signature = spelling.signature(inner["sig"])
            required = "" if inner["has_body"] else " (required)"
            yield f"{name}: {spelling.qualifiers(inner['header'])}fn{declared}{signature}{where}{required}"
        case "struct" | "variant":
            form, fields = tagged(inner["kind"])
            members = (fields["fields"] if isinstance(fields, dict) else fields) or []
            has_private = None in members or (isinstance(fields, dict) and fields["has_stripped_fields"])
            # Callers can spell out all the fields of such an item, so a new one would break them.
            is_closed = kind == "struct" and not (has_private or is_open)
            yield f"{name}: {kind}{declared}{where}{'' if has_private else is_open}{f' (exhaustive, {form})' * is_closed}"
        case "enum":
            members = inner["variants"]
            yield f"{name}: enum{declared}{where}{is_open}"
        case "trait":
            members = inner["items"]
            yield f"{name}: {'unsafe ' * inner['is_unsafe']}trait{declared}{where}"
            shown = (bound for bound in inner["bounds"] if public.issuperset(crate.mentions(bound)))
            yield from (f"{name}: extends {spelling.bounds([bound])}" for bound in shown)
        case "struct_field":
            yield f"{name}: field {type_of(inner)}"
        case "constant" | "assoc_const" | "static":
            yield f"{name}: {kind.removeprefix('assoc_').removesuffix('ant')} {type_of(inner['type'])}"
        case "type_alias" | "assoc_type":
            value = f" = {type_of(inner['type'])}" if inner["type"] else ""
            yield f"{name}: {spelling.bounded('type' + declared, spelling.bounds(inner.get('bounds', [])))}{value}"
        case _:
            raise ValueError(f"{name} is a {kind}, which this script cannot list")
    for member in crate.items(members):
        yield from describe(crate, member, f"{name}::{member['name']}", public)


def implementations(crate: Crate, own: set[Key], public: set[Key]) -> Iterator[str]:
    """The methods of the types in `own`, and the implementations of traits that concern them."""
    for item in crate.json["index"].values():
        block = item["inner"].get("impl")
        if not block or block["blanket_impl"] or block["is_negative"]:
            continue
        mentioned = set(crate.mentions([block["for"], block["trait"]]))
        if not (mentioned & own and mentioned <= public):
            continue
        owner, declared, where = (
            type_of(block["for"]),
            parameters(block["generics"]),
            conditions(block["generics"]),
        )
        if block["trait"] is None:
            given = f" (in impl{declared}{where})" if ":" in declared + where else ""
            for member in crate.items(block["items"]):
                yield from (
                    line + given for line in describe(crate, member, f"{owner}::{member['name']}", public)
                )
        elif (trait := spelling.path(block["trait"])) not in UNSTABLE_TRAITS | UNPROMISED_TRAITS:
            types = (member for member in crate.items(block["items"]) if "assoc_type" in member["inner"])
            chosen = (f"{each['name']} = {type_of(each['inner']['assoc_type']['type'])}" for each in types)
            yield f"{owner}: impl{declared} {trait}{where}{spelling.enclosed(' { ', chosen, ' }')}"


def listing(exported: dict[str, Key], public: set[Key]) -> set[str]:
    own = set(filter(is_ours, exported.values()))
    lines = {f"{name}: use {key[0][0]}::{key[0][-1]}" for name, key in exported.items() if key not in own}
    for name, key in exported.items():
        lines.update(describe(*definition(key), name, public) if key in own else ())
    for home in {key[0][0] for key in own}:
        lines.update(implementations(load(home), own, public))
    return lines


def main() -> int:
    exported = {
        name: dict(exports(load(name), load(name).item(load(name).json["root"]), "")) for name in CRATES
    }
    public = {key for names in exported.values() for key in names.values()}
    faults = []
    for name in CRATES:
        found, file = listing(exported[name], public), Path(__file__).with_name(f"{name}.txt")
        if os.environ.get("UPDATE_LISTINGS"):
            file.write_text("".join(f"{line}\n" for line in sorted(found)))
        listed = set(file.read_text().splitlines())
        faults += [f"{name}: gone: {line}" for line in sorted(listed - found)]
        faults += [f"{name}: new: {line}" for line in sorted(found - listed)]
    if faults:
        print(*faults, "If this change is meant, run: UPDATE_LISTINGS=1 tests/api/run", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
