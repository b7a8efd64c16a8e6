"""Reads the comments of a case, and writes its launch as a capsule."""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
# A file's name, without its folder, and a line.
Spot = tuple[str, int]

SETTINGS = {"launch", "args", "options", "needs", "allow", "prints", "tags"}
MARKS = {"expect", "count", "model"}


@dataclass(frozen=True)
class Mark:
    """A comment at the end of a line of code, such as `// expect: misaligned index=2`."""

    spot: Spot
    kind: str
    head: str
    details: dict[str, str]


def pairs(text: str) -> dict[str, str]:
    return dict(word.split("=") for word in text.split() if "=" in word)


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split("x")]


def numbers(words: list[str]) -> list[float]:
    return [json.loads(word) for word in words]


def contents(words: list[str]) -> Row:
    """The keys of a memory that say what it holds at the launch."""
    match words:
        case ["of", element, *rest]:
            return {"type": element, **contents(rest)}
        case [*rest, "written", start, end]:
            return {**contents(rest), "written": [numbers([start, end])]}
        case ["unwritten"]:
            return {}
        case []:
            return {"before": {"range": {}}}
        case ["range", start, step]:
            start_and_step = zip(["start", "step"], numbers([start, step]), strict=True)
            return {"before": {"range": dict(start_and_step)}}
        case ["random", least, most]:
            bounds = zip(["min", "max"], numbers([least, most]), strict=True)
            return {"before": {"random": {"seed": 1, **dict(bounds)}}}
        case ["constant", *values]:
            return {"before": {"constant": numbers(values)}}
    raise ValueError(f"unknown contents `{' '.join(words)}`")


def argument(text: str, memory: Row) -> Row:
    """One argument of the manifest. A buffer or an image is added to `memory`."""
    if buffer := re.fullmatch(r"(\w+)\[(\d+)\](.*)", text):
        name, count, rest = buffer.groups()
        memory[name] = {"count": int(count), **contents(rest.split())}
        return {"name": name, "memory": name}
    name, _, value = text.partition(" = ")
    match value.split():
        case ["null"]:
            return {"name": name, "null": True}
        case ["local", size]:
            return {"name": name, "local_bytes": int(size)}
        case ["hex", *digits]:
            return {"name": name, "hex": " ".join(digits)}
        case ["same", other]:
            return {"name": name, "memory": other}
        case ["part", other, offset, size]:
            part = {"offset": int(offset), "bytes": int(size)}
            return {"name": name, "memory": other, **part}
        case ["sampler", addressing]:
            return {"name": name, "sampler": {"addressing": addressing}}
        case ["image", kind, size, order, channel, *rest]:
            image = {"kind": kind, "size": sizes(size), "order": order}
            memory[name] = {"image": {**image, "channel": channel}, **contents(rest)}
            return {"name": name, "memory": name}
        case [scalar]:
            return {"name": name, "value": json.loads(scalar)}
        case [_, *_] as lanes:
            return {"name": name, "value": numbers(lanes)}
    raise ValueError(f"unknown argument `{text}`")


class Case:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.kind = path.parent.name
        self.name = f"{self.kind}/{path.stem}"
        self.settings: dict[str, list[str]] = {key: [] for key in SETTINGS}
        self.marks: list[Mark] = []
        self.files: list[Path] = []
        self.read(path)
        self.has_bug = bool(self.marked("expect"))
        self.has_figures = bool(self.marked("count") or self.marked("model"))
        self.memory: Row = {}
        texts = ";".join(self.settings["args"]).split(";")
        self.arguments = [argument(text.strip(), self.memory) for text in texts]
        if self.has_bug != any("BUG" in file.read_text() for file in self.files):
            raise ValueError("`BUG` and `// expect:` must come together")

    def read(self, path: Path) -> None:
        self.files.append(path)
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if header := re.match(r'#include "(.+)"', line):
                self.read(path.parent / header[1])
            elif comment := re.fullmatch(r"(.*?)// ([a-z]+): (.*)", line):
                code, key, text = comment.groups()
                if key not in (MARKS if code else SETTINGS):
                    raise ValueError(f"line {number} has the unknown key `{key}`")
                if code:
                    spot = (path.name, number)
                    self.marks.append(Mark(spot, key, text.split()[0], pairs(text)))
                else:
                    self.settings[key].append(text)

    def words(self, setting: str) -> list[str]:
        return " ".join(self.settings[setting]).split()

    def marked(self, kind: str) -> list[Mark]:
        return [mark for mark in self.marks if mark.kind == kind]

    def printed(self) -> list[Row]:
        """What the correct kernel prints, as `--json` gives it."""
        calls = [call.split(" ", 1) for call in self.settings["prints"]]
        return [
            {"work_item": json.loads(f"[{work_item}]"), "text": json.loads(text)}
            for work_item, text in calls
        ]

    def write_capsule(self, folder: Path, with_bug: bool = False) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        for file in self.files:
            shutil.copy(file, folder)
        options = self.words("options")
        if self.has_bug:
            options.append(f"-DBUG={int(with_bug)}")
        launch = pairs(" ".join(self.settings["launch"]))
        manifest = {
            "format": "1.0",
            "kernel": re.findall(r"kernel\s+void\s+(\w+)", self.path.read_text())[-1],
            "program": {"source": self.path.name, "options": " ".join(options)},
            **{key: sizes(size) for key, size in launch.items()},
            "arguments": self.arguments,
            "memory": self.memory,
        }
        (folder / "capsule.json").write_text(json.dumps(manifest, indent=2))
        return folder


def expect_saved_output(capsule: Path) -> None:
    """Makes what `replay --save CAPSULE/plain` wrote the capsule's expected output."""
    path = capsule / "capsule.json"
    manifest = json.loads(path.read_text())
    for name, memory in manifest["memory"].items():
        memory["after"] = {"npy": f"plain/{name}.after.npy"}
    path.write_text(json.dumps(manifest, indent=2))
