#!/usr/bin/env python3
"""abi.py LIBRARY prints its functions, struct layouts and constants, one to a line."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

INCLUDE = Path(__file__).resolve().parent.parent / "include"


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.check_output(command, input=text, text=True)


def functions(headers: str, library: str) -> Iterator[str]:
    """Each exported symbol with its type. Parameter names are no part of the interface."""
    declared = {
        name: result + "(" + re.sub(r" ?\w+(?=,|$)", "", parameters) + ")"
        for result, name, parameters in re.findall(r"PXK_API ([\w *]+?)(\w+)\((.*?)\);", headers)
    }
    exported = output_of("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    for name in sorted({*declared, *exported}):
        note = "" if name in exported else " NOT EXPORTED"
        yield f"function {name}: {declared.get(name, 'NOT DECLARED')}{note}"


def print_statements(headers: str) -> Iterator[str]:
    """C that prints what only the compiler knows."""
    for struct, body in re.findall(r"struct (pxk_\w+) \{(.*?)\}", headers):
        yield f'printf("struct {struct}: %zu bytes\\n", sizeof({struct}));'
        for kind, declarators in re.findall(r"((?:const )?\w+) ([^;]+);", body):
            for stars, name in re.findall(r"(\**)(\w+)(?:\[.*?\])?", declarators):
                yield (
                    f'printf("field {struct}.{name}: {kind}{stars}, %zu bytes at %zu\\n", '
                    f"sizeof((({struct} *)0)->{name}), offsetof({struct}, {name}));"
                )
    for name in re.findall(r"\b(PXK_(?!VERSION)\w+)(?= =| [(\d])", headers):
        yield f'printf("constant {name}: %lld\\n", (long long)({name}));'


def layouts(headers: str) -> list[str]:
    statements = "\n".join(print_statements(headers))
    source = f"#include <stdio.h>\n#include <pixkiln/pixkiln.h>\nint main(void) {{{statements}}}"
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "layouts")
        output_of("cc", "-I", INCLUDE, "-xc", "-", "-o", program, text=source)
        return output_of(program).splitlines()


def main() -> None:
    text = "".join(header.read_text() for header in sorted(INCLUDE.glob("pixkiln/*.h")))
    headers = " ".join(re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL).split())
    print(*functions(headers, sys.argv[1]), *layouts(headers), sep="\n")


if __name__ == "__main__":
    main()
