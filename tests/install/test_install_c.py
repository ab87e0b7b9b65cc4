"""The installed C library and command, as someone outside the project meets them."""

import re
import shlex
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror"]


@pytest.fixture(scope="module")
def prefix(run, build, tmp_path_factory):
    """It is moved after installing, since nothing in it may name its own place."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    (path,) = prefix.rglob("libpixkiln.so.1")
    return path


def test_with_cmake(run, prefix, grey_jpeg, tmp_path):
    run(
        "cmake", "-S", HERE / "consumer", "-B", tmp_path, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", tmp_path)
    for name in "with_shared", "with_static":
        assert run(tmp_path / name, text=False) == grey_jpeg
        assert ("libpixkiln" in run("readelf", "-d", tmp_path / name)) == (name == "with_shared")


@pytest.mark.parametrize(
    ("compiler", "static"), [("cc -std=c99", False), ("c++ -std=c++11 -xc++", False), ("cc", True)]
)
def test_with_pkg_config(run, library, grey_jpeg, tmp_path, compiler, static):
    query = ["pkg-config", "--cflags", "--libs", "pixkiln", *["--static"] * static]
    flags = run(*query, PKG_CONFIG_PATH=library.parent / "pkgconfig")
    if static:
        flags = flags.replace("-lpixkiln", "-l:libpixkiln.a")
    program = tmp_path / "program"
    run(*compiler.split(), *STRICT, HERE / "consumer/main.c", "-o", program, *shlex.split(flags))
    assert run(program, text=False, LD_LIBRARY_PATH="" if static else library.parent) == grey_jpeg


@pytest.mark.parametrize("compiler", ["cc -std=c99 -xc", "c++ -std=c++11 -xc++"])
def test_each_header_stands_alone(run, prefix, compiler):
    run(*compiler.split(), *STRICT, "-fsyntax-only", *(prefix / "include/pixkiln").glob("*.h"))


def test_the_shared_library(run, library):
    symbols = run("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    assert "pxk_jpeg_encode" in symbols
    assert [name for name in symbols if not name.startswith("pxk_")] == []
    dynamic = run("readelf", "-d", library)
    assert "soname: [libpixkiln.so.1]" in dynamic
    needed = set(re.findall(r"Shared library: \[(\w+)", dynamic))
    assert needed <= {"ld", "libc", "libm", "libdl", "librt", "libpthread", "libzstd"}


def test_the_abi_is_the_recorded_one(run, root, library):
    recorded = set((HERE / "abi.txt").read_text().splitlines())
    present = set(run(sys.executable, root / "scripts/abi.py", library).splitlines())
    assert sorted(recorded - present) == [], "compiled callers rely on these"
    assert sorted(present - recorded) == [], "record these additions with `make abi`"


def test_the_manual_page(run, prefix):
    page = prefix / "share/man/man1/pixkiln.1"
    text = run("man", "--warnings", "-l", page, MANWIDTH=200)
    for command in re.findall(r"^  (\w+)  ", run(prefix / "bin/pixkiln", "--help"), re.MULTILINE):
        assert f"pixkiln {command}" in text
    assert "--quality" in text


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pixkiln jp", "jpeg"),
        ("pixkiln jpeg --opt", "--optimize"),
        ("pixkiln texture -f bc6", "bc6h bc6hs"),
    ],
)
def test_bash_completion(run, prefix, line, offered):
    script = """source "$1"; COMP_WORDS=($2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _pixkiln pixkiln "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/pixkiln"
    assert run("bash", "-c", script, "bash", completion, line).strip() == offered


def test_the_deb(run, build, prefix, tmp_path):
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("pixkiln_*.deb")
    assert {"libc6", "libzstd1"} <= set(run("dpkg-deb", "--field", package, "Depends").split())
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    packed = tmp_path / "root/usr"
    assert {path.name for path in packed.rglob("*")} == {path.name for path in prefix.rglob("*")}
    assert run("dpkg-deb", "--field", package, "Version").strip() in run(
        packed / "bin/pixkiln", "--version"
    )
