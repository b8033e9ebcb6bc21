"""Collects the kernels that each family of GPUs would be asked to build, and gives them to its vendor's compiler."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# A thread may keep so many bytes in memory for lack of registers.
MOST_SPILLED_BYTES = 512

# Calls that reach the kernels. Nothing is computed, so they may well end in an error.
MAIN_CALLS = [
    *(f"bench gemm -p {letter} -n 512 --products native" for letter in "sdczh"),
    *(f"bench {name} -p {letter} -n 300 --panel gpu" for name in ["getrf", "potrf"] for letter in "sdcz"),
    *(
        f"bench {name} -p {letter} -n 300 --panel gpu"
        for name in ["trsv", "hetrf", "heev"]
        for letter in "sdz"
    ),
    *(
        f"bench {name} -p {letter} -n 64 --batch 2"
        for name in ["getrf-batched", "heev-batched"]
        for letter in "sdz"
    ),
    *(f"bench {name} -p {letter} -n 700 -k 64 --panel gpu" for name in ["geqrf", "gemv"] for letter in "sdz"),
    *(f"bench gemm -p {letter} -n 300 --products emulated" for letter in "sd"),
    *(f"bench {name} -n 64 --batch 2" for name in ["potrf-batched", "getrs-batched"]),
    *(f"bench {name} -n 64 --panel gpu" for name in ["gesvd", "geqp3", "gesvd-batched --batch 8"]),
    *(f"bench {name} -p s -n 300" for name in ["nrm2", "axpy", "ger", "omatadd"]),
    "bench gesv-mixed -n 1500 --panel gpu",
    "dda -grid 8 -m 1.5 0 -dir scattering",
]


class Refusal(Exception):
    """A compiler has failed."""


@dataclass(frozen=True)
class Kernel:
    path: Path
    name: str
    options: tuple[str, ...]

    def value(self, macro: str) -> int:
        given = (option.split("=")[1] for option in self.options if option.startswith(f"-D{macro}="))
        return int(next(given, "0"))

    @property
    def element(self) -> str:
        return next(option for option in self.options if "ELEMENT_" in option).split("_")[1]

    @property
    def portable_options(self) -> list[str]:
        return [option for option in self.options if not option.startswith("-cl-nv-")]


@dataclass(frozen=True)
class Usage:
    local_bytes: int
    spilled_bytes: int


@dataclass(frozen=True)
class Target:
    compile: Callable[[Kernel, Path], Usage]
    local_bytes: int
    pretence: dict[str, object]
    # The kernels that a quick run takes, as `name element`.
    quick: str


def run(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | variables, check=False)
    if done.returncode:
        raise Refusal((done.stdout + done.stderr)[-2000:])
    return done.stdout + done.stderr


def figure(pattern: str, text: str) -> int:
    return max(map(int, re.findall(pattern, text)), default=0)


def nvidia(capability: int, local_kb: int, quick: str) -> Target:
    """More than 48 KB needs the `a` target, which the driver of those cards takes for granted."""
    target = f"sm_{capability}{'a' if local_kb > 48 else ''}"

    def compile_for(kernel: Kernel, tools: Path) -> Usage:
        ptx = kernel.path.with_suffix(".ptx")
        front = ["-target", "nvptx64-nvidia-nvcl", "-march=sm_70", "-O3", "-S", "-o", ptx]
        inner = ["-target-feature", "+ptx70", "-mlink-builtin-bitcode", "/usr/lib/clc/nvptx64--nvidiacl.bc"]
        run(
            "clang-15",
            *kernel.portable_options,
            *front,
            *(f for word in inner for f in ("-Xclang", word)),
            kernel.path,
        )
        text = re.sub(r"\.version .*\n\.target .*", f".version 8.7\n.target {target}", ptx.read_text())
        ptx.write_text(text.replace("\n//sm_90a ", "\n"))
        # Unlike NVIDIA's front end, clang does not pass on the size of the work-group, which limits the registers.
        threads = kernel.value("THREADS") or kernel.value("THREADS_M") * kernel.value("THREADS_N") or 256
        registers = figure(r"maxrregcount=(\d+)", " ".join(kernel.options)) or min(
            65536 // threads // 8 * 8, 255
        )
        ptxas = next(tools.glob("python/lib/*/site-packages/nvidia/cu13/bin/ptxas"))
        log = run(
            ptxas, "-v", "-arch", target, "-maxrregcount", registers, "-e", kernel.name, ptx, "-o", os.devnull
        )
        return Usage(figure(r"(\d+) bytes smem", log), figure(r"(\d+) bytes stack frame", log))

    pretence: dict[str, object] = {"PRETEND_VENDOR": 0x10DE, "PRETEND_CAPABILITY": capability}
    pretence |= {"PRETEND_THREADS": 1024, "PRETEND_LOCAL_BYTES": 48 << 10}
    if local_kb == 48:
        pretence["TEPHRITE_TEST_CAPABILITY"] = f"{capability // 10}.{capability % 10}"
    # The driver keeps a few of the bytes for itself.
    return Target(compile_for, (local_kb << 10) - 64, pretence, quick)


def amd(processor: str, wavefront: int, quick: str) -> Target:
    def compile_for(kernel: Kernel, _: Path) -> Usage:
        library = "--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
        back = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={processor}", library, "-O3", "-S", "-o", "-"]
        listing = run("clang-15", *kernel.options, *back, kernel.path)
        return Usage(figure(r"LDSByteSize: (\d+)", listing), figure(r"ScratchSize: (\d+)", listing))

    pretence: dict[str, object] = {"PRETEND_VENDOR": 0x1002, "PRETEND_WAVEFRONT": wavefront}
    pretence |= {"PRETEND_THREADS": 256, "PRETEND_LOCAL_BYTES": 64 << 10}
    return Target(compile_for, 64 << 10, pretence, quick)


def intel(device: str, has_fp64: bool, quick: str) -> Target:
    def compile_for(kernel: Kernel, tools: Path) -> Usage:
        package, out = tools / "intel-opencl-icd/usr", kernel.path.with_suffix("")
        options = " ".join(option for option in kernel.options if option != "-w")
        flags = ["-file", kernel.path, "-device", device, "-options", options, "-out_dir", out]
        libraries = ":".join(str(path.parent) for path in package.rglob("libocloc.so"))
        log = run(package / "bin/ocloc", "compile", *flags, LD_LIBRARY_PATH=libraries)
        # It refuses too much local memory itself, and counts spills in registers, of which a thread has four bytes.
        return Usage(0, 4 * figure(r"spilled around (\d+)", log))

    pretence: dict[str, object] = {"PRETEND_VENDOR": 0x8086, "PRETEND_UNITS": 32}
    pretence |= {"PRETEND_THREADS": 1024, "PRETEND_LOCAL_BYTES": 64 << 10}
    return Target(compile_for, 64 << 10, pretence | ({} if has_fp64 else {"PRETEND_NO_FP64": 1}), quick)


def plain(quick: str) -> Target:
    """The least that OpenCL 1.2 promises, as AMD's compiler counts it."""
    pretence: dict[str, object] = {"PRETEND_THREADS": 256, "PRETEND_LOCAL_BYTES": 32 << 10}
    return Target(amd("gfx900", 64, quick).compile, 32 << 10, pretence, quick)


TARGETS = {
    "T4": nvidia(75, 48, r"(gemm_portable|lu_meeting) F64"),
    "A100": nvidia(80, 48, r"(gemm_tensor|lu_resident|trsv|\w+_chained) (F64|C64)|gemm_half .*|modular_warps F64"),
    "GeForce-40": nvidia(89, 48, r"(gemm_portable|lu_resident|trsv|batched_lu|split_floats|potrf) F32|convolve_x .*"),
    "H100": nvidia(90, 227, r"(gemm_tensor|lu_resident|trsv|modular_\w+) F64|gemm_half .*"),
    "B200": nvidia(100, 227, r"(gemm_tensor|lu_resident) F64"),
    "GeForce-50": nvidia(120, 99, r"(gemm_portable|lu_resident|trsv|modular_warps) F32"),
    "gfx900": amd("gfx900", 64, r"(gemm_portable|lu_meeting|potrf) F64"),
    "gfx90a": amd("gfx90a", 64, r"(?!modular).* F64|gemm_portable .*"),
    "gfx1030": amd("gfx1030", 32, r"(gemm_portable|lu_meeting|potrf|trsm|trsv|qr_blocks) F32"),
    "Arc": intel("dg2-g10", False, r"(gemm_portable|lu_meeting|potrf|trsm|trsv|qr_blocks) F32"),
    "Max": intel("pvc", True, r"(gemm_portable|potrf) F64"),
    "plain": plain(r"(gemm_portable|lu_meeting|potrf|trsm|trsv|qr_\w+|batched_eigen) C64"),
}  # fmt: skip


def collect(program: Path, tools: Path, name: str, folder: Path) -> list[Kernel]:
    folder.mkdir()
    variables = {
        "OPENCL_DYLIB_PATH": tools / "pretend.so",
        "OCL_ICD_VENDORS": "pocl.icd",
        "PRETEND_NAME": name,
        "PRETEND_COLLECT": folder,
        "PRETEND_UNITS": 4,
        "TEPHRITE_TEST_TRUST": "kernels",
        "TEPHRITE_PLACEMENT": "device",
        "TEPHRITE_CACHE_DIR": folder / "cache",
        "TEPHRITE_TUNING": os.devnull,
        # An iteration would wait for ever for its first result.
        "TEPHRITE_TEST_FAIL": "launch:2000",
        # Memory that no kernel has written holds zeros.
        "MALLOC_PERTURB_": 255,
        **TARGETS[name].pretence,
    }
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    for call in MAIN_CALLS:
        words = call.split() + ["--repeats", "1"] * call.startswith("bench")
        subprocess.run(
            [program, *words], capture_output=True, env=environment, cwd=folder, check=False, timeout=30
        )
    paths = sorted(folder.glob("*.cl"))
    return [
        Kernel(path, path.name.split("-")[0], tuple(path.read_text().split("\n")[0].split()[1:]))
        for path in paths
    ]


def quick_choice(kernels: Iterable[Kernel], pattern: str) -> list[Kernel]:
    """Of each kernel and element that the pattern names, the variant with the largest parameters."""
    variants = defaultdict(list)
    for kernel in kernels:
        if re.fullmatch(pattern, f"{kernel.name} {kernel.element}"):
            variants[kernel.name, kernel.element].append(kernel)

    def size(kernel: Kernel) -> int:
        return sum(map(int, re.findall(r"=(\d+)", " ".join(kernel.options))))

    return [max(each, key=size) for each in variants.values()]


def fault_of(name: str, kernel: Kernel, tools: Path, is_verbose: bool) -> str | None:
    target, label = TARGETS[name], f"{name}: {kernel.name} {' '.join(kernel.options[2:])}"
    try:
        usage = target.compile(kernel, tools)
    except Refusal as refusal:
        return f"{label}\n{refusal}"
    if is_verbose:
        print(label, usage, flush=True)
    if usage.local_bytes > target.local_bytes:
        return f"{label}\ntakes {usage.local_bytes} bytes of local memory, and may take {target.local_bytes}"
    return (
        f"{label}\nspills {usage.spilled_bytes} bytes" if usage.spilled_bytes > MOST_SPILLED_BYTES else None
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda text: Path(text).resolve())
    parser.add_argument("tools", type=Path)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    given = parser.parse_intermixed_args()
    names = given.targets or list(TARGETS)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = pool.map(lambda name: collect(given.program, given.tools, name, Path(folder, name)), names)
        jobs = []
        for name, kernels in zip(names, found, strict=True):
            chosen = kernels if given.full else quick_choice(kernels, TARGETS[name].quick)
            if not chosen:
                sys.exit(f"No kernel was collected for {name}")
            print(f"{name}: {len(chosen)} of {len(kernels)} variants", flush=True)
            jobs += [pool.submit(fault_of, name, kernel, given.tools, given.verbose) for kernel in chosen]
        faults = [fault for job in jobs if (fault := job.result())]
    if faults:
        sys.exit("\n\n".join(faults))


if __name__ == "__main__":
    main()
