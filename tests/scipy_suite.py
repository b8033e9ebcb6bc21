#!/usr/bin/env python3
"""Runs SciPy's own tests of scipy.linalg on the installed Tephrite.

Every function of scipy.linalg that Tephrite has too is replaced, except for calls from SciPy's own modules. A test counts
if it called one of them. The run fails if a test fails that scipy_failures.txt does not list, if under 99% of those
pass that are not about SciPy's internals, or if a function that SciPy tests was never called.

    tests/scipy_suite.py                        # on NumPy's arrays, which at these sizes the CPU takes
    tests/scipy_suite.py --device 0             # forces that device's path, which compiles many kernels
    tests/scipy_suite.py --only solve,inv -v    # some functions, with each failure
"""

import argparse
import collections
import fnmatch
import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any, NamedTuple

import pytest
import scipy.linalg  # type: ignore[import-untyped]

import tephrite

TESTS = Path(scipy.linalg.__file__).parent / "tests"
# These hold the tests of many modules. Any other file is run if its own module has a replaced function.
GENERAL_FILES = {"test_basic.py", "test_batch.py", "test_decomp.py"}
LEAST_SHARE = 0.99
INTERNALS = "internals"
# What Tephrite says to long doubles, dates, strings and objects, which SciPy casts.
REFUSAL = "expected a dense array"


class Result(NamedTuple):
    test: str
    functions: frozenset[str]
    failure: str | None


@functools.cache
def listed_failures() -> list[list[str]]:
    lines = Path(__file__).with_name("scipy_failures.txt").read_text().splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]


def kinds_of(test: str) -> list[str]:
    """The kinds of failure that the list expects of a test."""
    name = test.partition("[")[0].rpartition("/")[2]
    return [kind for kind, pattern, _reason in listed_failures() if fnmatch.fnmatchcase(name, pattern)]


def files_for(names: list[str]) -> list[str]:
    own = {f"test{getattr(scipy.linalg, name).__module__.rpartition('.')[2]}.py" for name in names}
    return [str(TESTS / file) for file in sorted(own | GENERAL_FILES) if (TESTS / file).exists()]


class Substitution:
    """The pytest plugin."""

    def __init__(self, names: list[str]) -> None:
        self.mention = re.compile(rf"\b({'|'.join(names)})\b")
        self.called: set[str] = set()
        self.results: list[Result] = []
        for name in names:
            setattr(scipy.linalg, name, self.recording(name))

    def recording(self, name: str) -> Callable[..., Any]:
        theirs, ours = getattr(scipy.linalg, name), getattr(tephrite, name)

        @functools.wraps(ours)
        def function(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1).f_globals.get("__name__", "")
            if caller.startswith("scipy.") and not re.search(r"\.tests\.|_testutils", caller):
                return theirs(*args, **kwargs)
            self.called.add(name)
            return ours(*args, **kwargs)

        return function

    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        """Drops the tests that cannot reach a replaced function, by their source and that of their helpers."""

        @functools.cache
        def reaches(function: Callable[..., Any], owner: type | None, depth: int = 3) -> bool:
            source, module = inspect.getsource(function), sys.modules[function.__module__]
            if self.mention.search(source):
                return True
            named = (
                getattr(owner, word, None) or getattr(module, word, None)
                for word in set(re.findall(r"\w+", source))
            )
            helpers = (
                each for each in named if inspect.isfunction(each) and each.__module__ == module.__name__
            )
            return depth > 0 and any(reaches(helper, owner, depth - 1) for helper in helpers)

        def is_wanted(item: pytest.Function) -> bool:
            if "not run" in kinds_of(item.nodeid):
                return False
            function = getattr(item.function, "__func__", item.function)
            return bool(self.mention.search(item.name)) or reaches(function, item.cls)

        items[:] = filter(is_wanted, items)

    def pytest_runtest_logstart(self) -> None:
        self.called.clear()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        # Pytest takes far longer to describe a failure than the test took.
        item.repr_failure = lambda *_: ""  # type: ignore[method-assign,assignment]
        report = yield
        if self.called and not report.skipped and (report.when == "call" or report.failed):
            failure = (
                " ".join(call.excinfo.exconly().split())
                if call.excinfo
                else "passed, where SciPy expects to fail"
            )
            test = item.nodeid.rpartition("/")[2]
            self.results.append(Result(test, frozenset(self.called), failure if report.failed else None))
        return report


def judge(names: list[str], results: list[Result], is_verbose: bool) -> bool:
    counts = collections.defaultdict[str, collections.Counter[str]](collections.Counter)
    for test, functions, failure in results:
        kind = "passed"
        if failure is not None:
            kind = INTERNALS if REFUSAL in failure else next(iter(kinds_of(test)), "unlisted")
        if kind == "unlisted" or (is_verbose and failure and REFUSAL not in failure):
            print(f"{kind}: {test}\n    {failure!s:.400}")
        for name in *functions, "all":
            counts[name][kind] += 1
    for name in *names, "all":
        print(
            f"{name:<18}{', '.join(f'{count} {kind}' for kind, count in counts[name].most_common()) or 'NOT CALLED'}"
        )
    share = counts["all"]["passed"] / max(counts["all"].total() - counts["all"][INTERNALS], 1)
    print(f"{share:.2%} of the tests pass that are not about SciPy's internals")
    return share >= LEAST_SHARE and not counts["all"]["unlisted"] and all(counts[name] for name in names)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--device", help="do all work on this device, in narrow blocks")
    parser.add_argument("--only", help="replace only these functions, with commas between them")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the listed failures too")
    options = parser.parse_args()
    if options.device:
        os.environ.update(
            TEPHRITE_DEVICE=options.device, TEPHRITE_PLACEMENT="device", TEPHRITE_BLOCK_SIZE="16"
        )
    shared = [name for name in tephrite.__all__ if name in scipy.linalg.__all__]
    names = (
        options.only.split(",")
        if options.only
        else [n for n in shared if inspect.isfunction(getattr(tephrite, n))]
    )
    files = files_for(names)
    plugin, sys.dont_write_bytecode = Substitution(names), True
    # SciPy's own settings, which its wheels leave out, make warnings errors.
    settings = [
        "-c",
        os.devnull,
        "--rootdir",
        str(TESTS),
        "-m",
        "not slow and not xslow",
        "-W",
        "error::RuntimeWarning",
    ]
    quiet = ["-p", "no:cacheprovider", "-qq", "--tb=no", "--no-summary", "--assert=plain"]
    status = pytest.main([*files, *settings, *quiet], plugins=[plugin])
    print(f"SciPy {scipy.__version__}, Tephrite {tephrite.__version__}")
    is_whole = status in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    return 0 if judge(names, plugin.results, options.verbose) and is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
