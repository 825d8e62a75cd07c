"""The words of the rule language: reading a line one word at a time, and writing a name."""

import difflib
import json
import re
from collections.abc import Collection
from typing import NoReturn

KEYWORDS = frozenset({"if", "then", "is", "not", "and", "or", "with", "true", "false", "nothing"})
_NAME = r"[^\W\d]\w*"
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_WORD = re.compile(rf'{_NAME}|{_NUMBER}|"(?:[^"\\]|\\.)*"?|\+/-|#.*|\S')


def quote(name: str) -> str:
    if re.fullmatch(_NAME, name) and name.lower() not in KEYWORDS:
        return name
    return json.dumps(name, ensure_ascii=not name.isprintable())


class Words:
    """One line. `place` says where it is, for errors."""

    def __init__(self, line: str, place: str = "") -> None:
        self.line, self.place, self.at = line, place, 0
        self.words = _WORD.findall(line)
        if self.words and self.words[-1].startswith("#"):
            self.words.pop()
        self.words += ["", ""]

    def peek(self, ahead: int = 0) -> str:
        return self.words[self.at + ahead]

    def accept(self, word: str) -> bool:
        found = self.words[self.at].lower() == word
        self.at += found
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.expected(repr(word))

    def finish(self, otherwise: str = "the end of the line") -> None:
        if self.peek():
            self.expected(otherwise)

    def at_name(self) -> bool:
        first = self.words[self.at][:1]
        return first == '"' or first == "_" or (first.isalnum() and not first.isdecimal())

    def name(self, what: str, known: Collection[str] | None = None) -> str:
        """The next word, which must be a name, and one of `known` if that is given."""
        name = self.words[self.at]
        if not self.at_name() or name.lower() in KEYWORDS:
            self.expected(what)
        if name[0] == '"':
            try:
                name = json.loads(name)
            except ValueError:
                self.fail(f"the quotes of {name} are not closed, or hold a stray backslash")
        if known is not None and name not in known:
            close = difflib.get_close_matches(name, list(known), n=1)
            hint = f"there is {', '.join(map(quote, list(known)[:12])) or 'none'}"
            self.fail(f"{name!r} is not {what}; {f'did you mean {close[0]!r}?' if close else hint}")
        self.at += 1
        return name

    def number(self) -> float:
        sign = -1 if self.accept("-") else 1
        if not re.fullmatch(_NUMBER, self.peek()):
            self.expected("a number")
        self.at += 1
        return sign * float(self.words[self.at - 1])

    def expected(self, what: str) -> NoReturn:
        found = repr(self.peek()) if self.peek() else "the end of the line"
        self.fail(f"expected {what}, but found {found}")

    def fail(self, problem: str) -> NoReturn:
        line = self.line.strip()
        raise ValueError(f"{self.place}: {problem} (in: {line[:200]}{'...' * (len(line) > 200)})")
