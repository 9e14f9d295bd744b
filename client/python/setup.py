"""Declares the C module. It uses Python's stable ABI, so one wheel serves 3.10 and later."""

from glob import glob

from setuptools import Extension, setup

module = Extension(
    "kiln._call",
    sorted(glob("native/*.c")),
    depends=sorted(glob("native/*.h")),
    extra_compile_args=["-fvisibility=hidden"],
    libraries=["dl"],
    py_limited_api=True,
)
setup(ext_modules=[module], options={"bdist_wheel": {"py_limited_api": "cp310"}})
