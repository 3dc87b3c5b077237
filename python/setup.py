"""Builds the tarn command into the wheel, which then runs without Go."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from wheel.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parent.parent


class BuildWithCommand(build_py):
    def run(self) -> None:
        super().run()
        folder = Path(self.build_lib).resolve() / "tarn" / "bin"
        build = ["go", "build", "-ldflags=-s -w", "-o", f"{folder}{os.sep}", "./cmd/tarn"]
        subprocess.run(build, cwd=ROOT, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        for notice in ("LICENSE", "NOTICE"):
            shutil.copy(ROOT / notice, folder)


class ForOnePlatform(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class ForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(distclass=ForOnePlatform, cmdclass={"build_py": BuildWithCommand, "bdist_wheel": ForAnyPython})
