"""Captures the corpus: FOLDER/PACKAGE/RUN holds a capsule for each distinct kernel."""

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from packages import Run

ENVIRONMENT = {
    # With its own cache, a program hands the driver a binary from its second run on.
    "OPENCV_OPENCL_CACHE_ENABLE": "0",
    "PYOPENCL_NO_CACHE": "1",
    # So that the launches also fit a GPU.
    "POCL_MAX_WORK_GROUP_SIZE": "256",
}
# What `capture --json` printed.
RESULT = "capture.json"
PATIENCE_S = "3600"


def capture(ndscope: str, run: Run, folder: Path) -> str:
    """Says what came of it. `folder` appears only if it is whole and has a result."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    with tempfile.TemporaryDirectory(prefix=".", dir=folder.parent) as name:
        scratch, partial = Path(name), Path(name) / "capsules"
        for file, text in run.files.items():
            (scratch / file).write_text(text)
        environment = {
            "POCL_CACHE_DIR": str(cache / "pocl" / "kcache"),
            **os.environ,
            # hashcat's cache of binaries cannot be turned off.
            **dict.fromkeys(["XDG_CACHE_HOME", "XDG_DATA_HOME"], name),
            **ENVIRONMENT,
            **run.environment,
        }
        flags = ["--each", "1", "--json", "--timeout", PATIENCE_S, "-o", str(partial)]
        result = subprocess.run(
            [ndscope, "capture", *flags, "--", *run.command],
            cwd=scratch,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            # After Ctrl-C it would give a part of the run as if that were all.
            process_group=0,
        )
        log = folder.parent / f"{folder.name}.log"
        log.write_text(result.stderr[-20_000:])
        if not result.stdout:
            return f"nothing captured; see {log}"
        partial.mkdir(exist_ok=True)
        (partial / RESULT).write_text(result.stdout)
        manifests = list(partial.glob("*/capsule.json"))
        if run.shrink:
            for manifest in manifests:
                run.shrink(manifest.parent)
        share_equal_files(partial)
        shutil.move(partial, folder)
    ending = json.loads(result.stdout)["ending"]
    more = "" if ending == "exit status 0" else f"; {ending}, see {log}"
    return f"{len(manifests)} captured{more}"


def uncaptured(package: Path) -> Iterator[str]:
    """The kernels that were launched and have no capsule, each with its cause."""
    for path in sorted(package.glob(f"[!.]*/{RESULT}")):
        for kernel in json.loads(path.read_text())["kernels"]:
            name = f"{package.name}/{path.parent.name}/{kernel['name']}"
            yield from (
                f"{name}: {' '.join(why.split())}" for why in kernel["failures"]
            )


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def share_equal_files(folder: Path) -> None:
    """The kernels of one program have the same source, which tar then stores once."""
    first: dict[str, Path] = {}
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        original = first.setdefault(digest(path), path)
        if original != path:
            path.unlink()
            path.hardlink_to(original)


def identity(capsule: Path, program: dict[str, Any]) -> Iterator[str]:
    yield program.get("options", "")
    sources = program.get("source", [])
    for name in [sources] if isinstance(sources, str) else sources:
        yield digest(capsule / name)
    for part in program.get("link", []):
        yield from identity(capsule, part)
    for form in {"binary", "spirv"} & program.keys():
        yield digest(capsule / program[form])


def distinct_kernels(package: Path) -> list[Path]:
    """One capsule for each name with its source and options, whichever runs had it."""
    found: dict[tuple[str, ...], Path] = {}
    for path in sorted(package.glob("[!.]*/*/capsule.json")):
        manifest = json.loads(path.read_text())
        key = (manifest["kernel"], *identity(path.parent, manifest["program"]))
        found.setdefault(key, path.parent)
    return list(found.values())
