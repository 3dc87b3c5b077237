"""Runs the tarn command, with keyword arguments as its flags."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

BINARY = Path(__file__).parent / "bin" / ("tarn.exe" if os.name == "nt" else "tarn")

# The command reads these flags as lines of CSV, so a name with a comma needs quotes.
NAME_LISTS = {"columns", "drivers", "targets", "time", "ignore", "tap"}


class TarnError(Exception):
    """The command failed. The text is its message."""


class UsageError(TarnError, ValueError):
    """An option is wrong, rather than the data."""


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes))


def spell(value: object) -> str:
    if is_list(value) and isinstance(value, Iterable):
        return ",".join(map(spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def flags(options: Mapping[str, object]) -> Iterator[str]:
    """Spells level=[80, 95] as --level=80 --level=95, and set={"a": 1} as --set=a=1."""
    for key, value in options.items():
        if isinstance(value, Mapping):
            items = [f"{name}={spell(item)}" for name, item in value.items()]
        elif is_list(value) and isinstance(value, Iterable):
            items = [spell(item) for item in value]
        else:
            items = [] if value is None else [spell(value)]
        for item in items:
            if key in NAME_LISTS:
                item = '"' + item.replace('"', '""') + '"'
            yield f"--{key.replace('_', '-')}={item}"


def run(verb: str, *arguments: Path, **options: object) -> bytes:
    """Returns what the command prints. Its summary and notices go to sys.stderr."""
    line = [str(BINARY), verb, *flags(options), "--", *map(str, arguments)]
    with subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            out, err = child.communicate()
        except BaseException:  # Ctrl-C in a notebook reaches only Python.
            child.terminate()
            child.communicate()
            raise
    log = err.decode(errors="replace")
    for path in arguments:  # A temporary file's name tells the user nothing.
        log = log.replace(f"{path}: ", "") if path.parent.name.startswith("tarn-") else log
    if child.returncode == 0:
        sys.stderr.write(log)
        return out
    message = ("\n" + log).partition("\ntarn: ")[2].partition("\nSee 'tarn")[0].strip()
    raise (UsageError if child.returncode == 2 else TarnError)(message or f"status {child.returncode}: {log}")
