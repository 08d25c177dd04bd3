"""Compiles the C++ and CUDA blocks of the README and the manual, as one translation unit for each language.

A page is a namespace. Its definitions go there, and its statements into one coroutine, where each block sees those
before it, and a `client` and an array `a`. Errors name the page's own lines.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

BLOCK = re.compile(r"^```(cpp|cuda)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DEFINITION = re.compile(
    r"(struct|class|template|namespace|using namespace|SHOAL_FUNCTION|__global__|__device__)\b"
    r"|(?!(if|for|while|switch|try|else|return|co_await)\b)[\w:<>,&* ]+ [&*]?\w+\([^;=]*(\{|,$)"
)


def parts(text, first_line):
    """Yields each include, definition and statement of a block, with its line."""
    depth, start, lines = 0, first_line, []
    for number, line in enumerate(text.splitlines(), first_line):
        code = re.sub(r'"(\\.|[^"\\])*"|//.*', "", line).strip()
        if not lines and not code:
            continue
        start = start if lines else number
        lines.append(line)
        depth += sum(map(code.count, "({")) - sum(map(code.count, ")}"))
        if depth == 0 and (code.endswith((";", "}")) or code.startswith("#")):
            yield start, "\n".join(lines)
            lines = []
    if lines:
        yield start, "\n".join(lines)


def translate(page):
    """The page's includes and code, for each language."""
    text = page.read_text()
    found = {language: ([], [], []) for language in ("cpp", "cuda")}
    scopes = dict.fromkeys(found, 0)
    for block in BLOCK.finditer(text):
        language = "cuda" if re.search("__global__|<<<", block[2]) else block[1]
        includes, definitions, statements = found[language]
        scopes[language] += 1
        statements.append("{")
        for number, part in parts(block[2], text.count("\n", 0, block.start(2)) + 1):
            defines = DEFINITION.match(part.splitlines()[0])
            into = includes if part.startswith("#") else definitions if defines else statements
            into.append(f'#line {number} "{page}"\n{part}')
    for language, (includes, definitions, statements) in found.items():
        if not scopes[language]:
            continue
        body = [*statements, "}" * scopes[language]]
        if language == "cpp":
            head = "boost::asio::awaitable<void> blocks(shoal::Client client, shoal::Array a) {"
            body = [head, *body, "co_return; }"]
        else:
            body = ["void blocks() {", *body, "}"]
        name = re.sub(r"\W", "_", page.stem)
        yield language, includes, [f"namespace page_{name} {{", "using namespace shoal;", *definitions, *body, "}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--nvcc", required=True)
    parser.add_argument("--include", nargs="+", required=True)
    parser.add_argument("--pages", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    units = {
        "cpp": (["#include <shoal/shoal.hpp>", "#include <iostream>"], []),
        "cuda": (["#include <shoal/function.hpp>"], []),
    }
    for page in arguments.pages:
        for language, includes, code in translate(page):
            units[language][0].extend(includes)
            units[language][1].extend(code)
    if not units["cpp"][1]:
        return "the pages hold no C++"

    failed = False
    with tempfile.TemporaryDirectory() as folder:
        commands = {
            "cpp": [arguments.compiler, "-fsyntax-only", "-x", "c++"],
            "cuda": [arguments.nvcc, "-ccbin", arguments.compiler, "-c", "-o", f"{folder}/manual.o", "-x", "cu"],
        }
        for language, (includes, code) in units.items():
            if code:
                source = Path(folder, language)
                source.write_text("\n".join([*includes, *code, ""]))
                flags = ["-std=c++20", *(f"-I{each}" for each in arguments.include)]
                failed |= subprocess.run([*commands[language], *flags, source], check=False).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
