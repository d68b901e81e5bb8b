"""Runs tools, and builds the benchmark's own C++ on demand."""

import ctypes
import hashlib
import os
import shlex
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCH = ROOT / "bench"
BUILD = ROOT / "build/bench"


class Failure(Exception):
    """A tool or a kernel did not do its job. The message is for the user."""


def run_tool(*command: str | Path, environment: Mapping[str, str] | None = None) -> str:
    """Returns what the command printed. `environment` adds to this process's."""
    try:
        done = subprocess.run(command, env={**os.environ, **(environment or {})}, capture_output=True, text=True)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        lines = (done.stderr + done.stdout).strip().splitlines()
        reason = next((line for line in lines if "error" in line or "cannot" in line), " ".join(lines[:5]))
        raise Failure(f"{Path(command[0]).name} ended with status {done.returncode}: {reason}")
    return done.stdout


def host_compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def load_cpp(source: Path, flags: Sequence[str] = ()) -> ctypes.CDLL:
    """Loads `source` as a shared library, which is rebuilt when it, a header of the benchmark or a flag changes."""
    command = [*host_compiler(), "-std=c++17", "-O3", "-DNDEBUG", "-Wall", "-Wextra", "-fPIC", "-shared", f"-I{BENCH}",
               str(source), *flags, "-Wl,--no-undefined"]
    texts = [path.read_text() for path in [source, *sorted(BENCH.glob("*/*.h"))]]
    digest = hashlib.sha256(repr([command, texts]).encode()).hexdigest()[:12]
    library = BUILD / f"{source.stem}-{digest}.so"
    if not library.exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        unfinished = library.with_suffix(f".{os.getpid()}.tmp")
        run_tool(*command, "-o", unfinished)
        unfinished.replace(library)
    return ctypes.CDLL(str(library))
