"""Runs the manual's examples: a page's Python blocks and `fuzzycore` commands, in order."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_resolve(page, run):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for language, code in BLOCK.findall(text):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if line.startswith("fuzzycore "):
                status, _, errors = run(*shlex.split(line, comments=True)[1:])
                assert status == 0, f"{line}: {errors}"
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", text)):
        assert (page.parent / link).exists(), link
