"""Compiles the hot modules, which are those with a .pxd, from their Python source. They work uncompiled too.

An editable install stays pure, so that an edit takes effect. STRUCTOPS_COMPILE=1 or 0 decides either way.
"""

import os
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

WANTED = os.environ.get("STRUCTOPS_COMPILE")
HOT = sorted(path.with_suffix(".py") for package in ("archives", "structops") for path in Path(package).rglob("*.pxd"))
# Types come from the .pxd files alone, since Cython would take `str` to rule out its subclasses.
DIRECTIVES = {"language_level": 3, "annotation_typing": False, "auto_pickle": False}


class AllOrNone(build_ext):
    """The compiled modules use each other's C types, so one that fails must take the rest with it."""

    def run(self) -> None:
        if self.editable_mode and WANTED != "1":
            self.extensions = []
            return
        try:
            from Cython.Build import cythonize

            made = cythonize(self.extensions, build_dir=self.build_temp, compiler_directives=DIRECTIVES, quiet=True)
            for extension, translated in zip(self.extensions, made, strict=True):
                extension.sources = translated.sources
            self.parallel = True
            super().run()
        except Exception as error:
            if WANTED == "1":
                raise
            print(f"structops will be pure Python, since it could not be compiled: {error}", file=sys.stderr)
            for extension in self.extensions:
                Path(self.build_lib, self.get_ext_filename(extension.name)).unlink(missing_ok=True)
            self.extensions = []


def extension_for(source: Path) -> Extension:
    flags = [] if sys.platform == "win32" else ["-O2", "-g0"]
    return Extension(".".join(source.with_suffix("").parts), [source.as_posix()], extra_compile_args=flags)


# With no extensions, the wheel is py3-none-any.
setup(ext_modules=[] if WANTED == "0" else list(map(extension_for, HOT)), cmdclass={"build_ext": AllOrNone})
