"""The manual's pages, and the blocks of code in them."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt

from support.paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES += sorted((ROOT / "examples").rglob("*.md"))

_COMMAND = re.compile(r"(?:python harness|etprof) (.*?)(?: [|>].*)?$")


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    code: str
    #: The HTML comment just above it, such as "not run: it needs a phone" or "file: suite.yaml".
    remark: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def runs(self):
        return not self.remark.startswith("not run: ")

    def commands(self):
        """Each line that calls etprof: its arguments, and the exit status in its comment."""
        lines = self.code.replace("\\\n", " ").splitlines() if self.language == "sh" else []
        for line in lines:
            if match := _COMMAND.match(line):
                status = re.search(r"# .*exits with (\d)", line)
                yield shlex.split(match[1], comments=True), int(status[1]) if status else 0


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(*languages, pages=PAGES):
    found = []
    for page in pages:
        parsed = tokens(page)
        for before, token in zip([None, *parsed], parsed, strict=False):
            if token.type == "fence" and token.info in languages:
                comment = before and re.fullmatch(r"<!--(.*)-->\s*", before.content, re.DOTALL)
                remark = comment[1].strip() if comment else ""
                found.append(Block(page, token.map[0] + 1, token.info, token.content, remark))
    return found
