"""The names that programs and pickles rely on."""

import copy
import inspect
import os
import pickle
import pydoc
from pathlib import Path

import pytest

import tephrite

PUBLIC = {
    name: getattr(tephrite, name) for name in tephrite.__all__ if not name.startswith(("LinAlg", "blas"))
}


def signature(routine):
    parameters = inspect.signature(routine).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])


def interface():
    for name in tephrite.blas.__all__:
        yield f"blas.{name}{signature(getattr(tephrite.blas, name))}"
    for name, item in PUBLIC.items():
        if inspect.isfunction(item) or item in (tephrite.LU, tephrite.Cholesky, tephrite.LDL):
            yield f"{name}{signature(item)}"
        if inspect.isclass(item):
            inherited = () if item.__base__.__module__.startswith("tephrite") else dir(item.__base__)
            for member in sorted({*dir(item), *getattr(item, "__dataclass_fields__", ())} - {*inherited}):
                value = getattr(item, member, None)
                if not member.startswith("_"):
                    yield f"{name}.{member}{signature(value) if inspect.isfunction(value) else ''}"


def test_the_interface_is_as_listed():
    """`UPDATE_LISTINGS=1 tests/python -k as_listed` rewrites the listing."""
    listing, found = Path(__file__).with_name("interface.txt"), [*tephrite.__all__, *interface()]
    if os.environ.get("UPDATE_LISTINGS"):
        listing.write_text("".join(f"{line}\n" for line in found))
    assert found == listing.read_text().splitlines()


def test_public_names_belong_to_the_package():
    assert {item.__module__ for item in PUBLIC.values()} == {"tephrite"}


def test_the_help_is_for_people():
    text = pydoc.plain(pydoc.render_doc(tephrite))
    assert "numpy._typing" not in text and "solve(a: " in text
    for field in tephrite.Scattering.__annotations__:
        assert field in tephrite.Scattering.__doc__


def test_results_can_be_stored():
    light = tephrite.dda(grid=2, device="host")
    stored = pickle.dumps((light, tephrite.devices(), tephrite.slogdet([[1]])))
    restored, devices, determinant = pickle.loads(stored)
    assert (restored.x, devices, determinant) == (light.x, tephrite.devices(), (1, 0))
    assert (restored.mueller == light.mueller).all() and b"tephrite._" not in stored


@pytest.mark.parametrize("kind", [tephrite.LU, tephrite.Cholesky, tephrite.LDL])
def test_factors_can_be_copied_but_not_stored(kind):
    for copied in copy.copy(kind([[4]])), copy.deepcopy([kind([[4]])])[0]:
        assert copied.solve([8]) == 2
    with pytest.raises(TypeError, match="result of lu_factor, cho_factor or ldl"):
        pickle.dumps(kind([[4]]))
