"""The grammar. It finds a query's clauses and operators, and leaves their meaning to `reader`.

query    = operand ([operator] operand)*       strictly from left to right; no operator means AND
operand  = ("(" query ")" | clause) [tag]
clause   = '"' anything '"' | word+ | date tag ":" date
operator = "AND" | "OR" | "NOT" | "AND NOT" | "&" | "|", or the same in lower case
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from pipeline.query.errors import MAX_NESTING, MAX_TERMS, TOO_MANY_TERMS, QueryError
from pipeline.query.terms import Operator

_TOKEN = re.compile(
    r"""(?P<quoted>"[^"]*") | (?P<tag>\[[^][]*\]) | (?P<open>\() | (?P<close>\)) | (?P<stray>["\[\]])
      | (?P<history>\#\d+(?!\w)) | (?P<colon>:)
      | (?P<word>\w{1,2}&\w{1,2}(?![\w*]) | [^\s"\[\]()&|:]+ | [&|])  # A&E and R&D are words
    """,
    re.VERBOSE,
)
_OPERATORS: dict[str, Operator] = {"AND": "AND", "OR": "OR", "NOT": "NOT", "&": "AND", "|": "OR"}
# One character for one, so that positions stay those of the query as typed.
_PLAIN = str.maketrans(
    dict.fromkeys("“”„‟″«»＂", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys([*map(chr, range(0xD800, 0xE000)), "\0", "\u200b", "\u2060", "\ufeff"], " ")
    | {"（": "(", "）": ")", "［": "[", "］": "]"}
)
_OPERATORS_IN_NAME = 2
_NAME_REACH = 7  # how many words a name may have on either side of an "and"


@dataclass(frozen=True, slots=True)
class Token:
    kind: str
    text: str
    start: int
    end: int

    @property
    def operator(self) -> Operator | None:
        return _OPERATORS.get(self.text.upper())

    @property
    def is_certain_operator(self) -> bool:
        """A lower-case operator or `&` may be a word of a name instead."""
        return self.text in ("AND", "OR", "NOT", "|")


@dataclass(frozen=True, slots=True)
class Clause:
    text: str  # without its quotes and tag
    quoted: bool
    tag: Token | None
    start: int
    end: int

    def __str__(self) -> str:
        return (f'"{self.text}"' if self.quoted else self.text) + (self.tag.text if self.tag else "")


@dataclass(frozen=True, slots=True)
class Group:
    """Its first operator is always AND, and means nothing."""

    steps: tuple[tuple[Operator, Clause | Group], ...]
    depth: int = 1


def tokens_of(query: str) -> list[Token]:
    return [Token(str(m.lastgroup), m[0], m.start(), m.end()) for m in _TOKEN.finditer(query.translate(_PLAIN))]


def without_quotes(text: str) -> str:
    """The text made fit to stand between quotes."""
    return " ".join(text.translate(_PLAIN).replace('"', " ").split())


def clauses_of(node: Clause | Group) -> Iterator[Clause]:
    if isinstance(node, Clause):
        yield node
    else:
        for _, operand in node.steps:
            yield from clauses_of(operand)


def rewritten(group: Group, replacements: Mapping[Clause, str]) -> str:
    """The query with some clauses replaced. A clause replaced by "" goes, and so does what was only taken from it."""
    return " ".join(_rewritten_parts(group, replacements))


def _rewritten_parts(group: Group, replacements: Mapping[Clause, str]) -> list[str]:
    parts: list[str] = []
    last = ""
    for operator, operand in group.steps:
        if isinstance(operand, Clause):
            text = replacements.get(operand, str(operand))
        else:
            inner = _rewritten_parts(operand, replacements)
            text = f"({' '.join(inner)})" if len(inner) > 1 else "".join(inner)
        if text and parts:
            if last not in ("", operator):
                parts[0], parts[-1] = "(" + parts[0], parts[-1] + ")"
            parts += [operator, text]
            last = operator
        elif text and operator != "NOT":
            parts.append(text)
    return parts


class Parser:
    def __init__(self, query: str, is_name: Callable[[str], bool]) -> None:
        """`is_name` tells whether words such as "foot and mouth disease" name a heading, and so hold no operator."""
        self.notices: list[str] = []
        self._query = query
        self._plain = query.translate(_PLAIN)
        self._is_name = is_name

    def parse(self) -> Group:
        # A stack in place of recursion: query builders open one parenthesis for every term that they add.
        outer: list[tuple[list[tuple[Operator, Clause | Group]], Token | None, Token]] = []
        steps: list[tuple[Operator, Clause | Group]] = []
        pending: Token | None = None
        for item in self._items():
            if isinstance(item, Clause):
                steps.append((_operator(pending), item))
                pending = None
            elif item.kind == "open":
                outer.append((steps, pending, item))
                steps, pending = [], None
            elif item.kind == "close":
                if not outer:
                    raise self._error("This parenthesis closes nothing.", item, self._without(item))
                group = self._group(steps, pending, outer[-1][2], item)
                steps, pending, _ = outer.pop()
                if item.text != ")":
                    group = _tagged(group, replace(item, kind="tag", start=item.end - len(item.text)))
                # Reading from left to right, parentheses around the start of a group change nothing.
                steps += [(_operator(pending), group)] if steps else group.steps
                pending = None
            elif not steps:
                self._refuse_leading(item)
            elif pending and (pending.operator, item.operator) != ("AND", "NOT"):
                both = f"{pending.text} and {item.text}"
                raise self._error(f"A term is missing between {both}.", item, self._without(item))
            else:
                pending = item
        if outer and not pending:
            closed = self._query.rstrip() + ")" * len(outer)
            raise self._error("This parenthesis is never closed.", outer[-1][2], closed if steps else "")
        whole = Token("query", self._query, 0, len(self._query))
        return self._group(steps, pending, whole, whole, unclosed=len(outer))

    def _group(
        self,
        steps: list[tuple[Operator, Clause | Group]],
        pending: Token | None,
        first: Token,
        last: Token,
        unclosed: int = 0,
    ) -> Group:
        if pending:
            raise self._error(
                f"A term is missing after {pending.text}.", pending, self._without(pending) + ")" * unclosed
            )
        span = replace(first, end=last.end)
        if not steps:
            raise self._error("There is no word here to search for.", span)
        depth = 1 + max((operand.depth for _, operand in steps if isinstance(operand, Group)), default=0)
        if depth > MAX_NESTING + 1:
            raise self._error(f"Parentheses can be nested {MAX_NESTING} deep at most.", span)
        return Group(tuple(steps), depth)

    def _refuse_leading(self, operator: Token) -> None:
        if operator.operator == "NOT":
            everything = f"{self._query[: operator.start]}all[sb] {self._query[operator.start :]}"
            raise self._error("NOT needs a term before it. all[sb] stands for every article.", operator, everything)
        raise self._error(f"A term is missing before {operator.text}.", operator, self._without(operator))

    def _items(self) -> Iterator[Clause | Token]:
        """Clauses, operators and parentheses. A closing parenthesis that has a tag holds it as its text."""
        tokens = [*tokens_of(self._query), Token("end", "", len(self._query), len(self._query))]
        if excess := [token for token in tokens if token.operator][2 * MAX_TERMS :]:
            raise self._error(TOO_MANY_TERMS, excess[0])
        at = 0
        while (token := tokens[at]).kind != "end":
            end = at + 1
            if token.kind == "stray":
                what = {'"': "quotation mark is never closed", "[": "bracket is never closed"}
                mended = self._query.rstrip() + "]" if token.text == "[" else self._without(token)
                raise self._error(f"This {what.get(token.text, 'bracket closes nothing')}.", token, mended)
            if token.kind == "tag":
                raise self._error(f"{token.text} needs a term just before it.", token, self._without(token))
            if token.kind == "close" and tokens[end].kind == "tag":
                yield replace(token, text=tokens[end].text, end=tokens[end].end)
                end += 1
            elif token.kind in ("open", "close") or token.is_certain_operator:
                yield token
            elif token.operator and tokens[end].kind != "tag":
                yield self._as_operator(token)
            else:
                end = _end_of_clause(tokens, at)
                if tokens[end - 1].kind == "tag" or token.kind == "quoted":
                    yield self._clause(tokens[at:end])
                else:
                    yield from self._split(tokens[at:end])
            at = end

    def _clause(self, tokens: list[Token]) -> Clause:
        first, last = tokens[0], tokens[-1]
        body = [token for token in tokens if token.kind != "tag"]
        if first.kind == "quoted" and len(body) == 1:
            text = first.text[1:-1]
        elif len(body) < len(tokens) - 1 or any(token.kind == "quoted" for token in body):  # a range, or a subheading
            if len({token.text.casefold() for token in tokens if token.kind == "tag"}) > 1:
                raise self._error("Both ends of a range need the same tag.", replace(first, end=last.end))
            text = "".join(token.text.strip('"') if token.kind == "quoted" else token.text + " " for token in body)
            text = text.replace(" :", ":").replace(": ", ":").strip()
        else:
            text = self._plain[first.start : body[-1].end]
        quoted = first.kind == "quoted" and len(body) == 1
        return Clause(text, quoted, last if last.kind == "tag" else None, first.start, last.end)

    def _split(self, run: list[Token]) -> Iterator[Clause | Token]:
        """Untagged words, cut at each lower-case operator that is not inside a heading's name."""
        cuts = [at for at, token in enumerate(run) if token.operator and not self._inside_name(run, at)]
        for before, cut in pairwise([-1, *cuts, len(run)]):
            words = run[before + 1 : cut]
            if any(character.isalnum() for token in words for character in token.text):
                yield self._clause(words)
            if cut < len(run):
                yield self._as_operator(run[cut])

    def _inside_name(self, run: list[Token], at: int) -> bool:
        spans = (
            run[first : last + 1]
            for first in range(max(0, at - _NAME_REACH), at)
            for last in range(at + 1, min(len(run), at + _NAME_REACH + 1))
        )
        return any(
            self._is_name(self._plain[span[0].start : span[-1].end])
            for span in spans
            if sum(bool(token.operator) for token in span) <= _OPERATORS_IN_NAME
        )

    def _as_operator(self, token: Token) -> Token:
        if token.text != "&":
            self.notices.append(f'"{token.text}" was read as the operator {token.operator}.')
        return token

    def _without(self, token: Token) -> str:
        return f"{self._query[: token.start].rstrip()} {self._query[token.end :].lstrip()}".strip()

    def _error(self, message: str, token: Token, *suggestions: str) -> QueryError:
        return QueryError(message, self._query, token.start, token.end - token.start, suggestions)


def _operator(token: Token | None) -> Operator:
    return (token and token.operator) or "AND"


def _end_of_clause(tokens: list[Token], at: int) -> int:
    end = _end_of_words(tokens, at)
    # A colon between two dates makes one clause of them, however they are quoted and tagged.
    if tokens[end].kind == "colon" and (second := _end_of_words(tokens, end + 1)) > end + 1:
        dates = (tokens[at].text, tokens[end + 1].text)
        if tokens[second - 1].kind == "tag" and all(re.search(r"\d", text) for text in dates):
            return second
    return end


def _end_of_words(tokens: list[Token], at: int) -> int:
    """Where a quotation or a run of words ends, with its tag."""
    end = at + (tokens[at].kind == "quoted")
    if end == at or (tokens[end].start == tokens[at].end and tokens[end].text.startswith("/")):  # "Measles"/ep
        while tokens[end].kind in ("word", "colon", "history") and not tokens[end].is_certain_operator:
            end += 1
    return end + (end > at and tokens[end].kind == "tag")


def _tagged(group: Group, tag: Token) -> Group:
    """The group with the tag on each clause that has none."""

    def marked(operand: Clause | Group) -> Clause | Group:
        if isinstance(operand, Group):
            return _tagged(operand, tag)
        return operand if operand.tag else replace(operand, tag=tag)

    return replace(group, steps=tuple((operator, marked(operand)) for operator, operand in group.steps))
