"""Reads `.case` files and checks their sections. docs/development.md describes the format."""

from __future__ import annotations

import difflib
import hashlib
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from plan_skeleton import skeleton
from porcelain import Result, Session, SqlError

ROW_SECTIONS = frozenset({"schema", "types", "output", "ordered output", "digest", "error"})
EXPLAIN_OF_SECTION = {"plan": "EXPLAIN", "final plan": "EXPLAIN ANALYZE"}
ALL_SECTIONS = ROW_SECTIONS | {"warnings", *EXPLAIN_OF_SECTION}

MARKER = re.compile(r"^-- !query(?: +(.*?))? *$\n?", re.MULTILINE)
# Column names are not quoted in a schema, so a type is known by what stands around it.
TYPE = re.compile(
    r"(?<=[:,<])(?:(array|map|struct)(?=<)|((?:tiny|small|big)?int|float|double|decimal\(\d+,\d+\)"
    r"|string|binary|boolean|date|timestamp(?:_ntz)?|interval[a-z ]*|void)(?=[,>])(>*))"
)
FRACTION = re.compile(r"-?\d+\.\d+(?:E-?\d+)?")


@dataclass
class Case:
    line: int
    sql: str
    sections: dict[str, str] = field(default_factory=dict)  # Empty for a set-up statement.


def read_cases(path: Path) -> list[Case]:
    text = path.read_bytes().decode()
    markers = list(MARKER.finditer(text))
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    cases: list[Case] = []
    for marker, end in zip(markers, ends, strict=True):
        line = text.count("\n", 0, marker.start()) + 1
        name, body = marker[1], text[marker.end() : end].rstrip()
        if not name:
            cases.append(Case(line, body))
        elif name in ALL_SECTIONS and cases:
            cases[-1].sections[name] = body
        else:
            raise ValueError(f"{path}:{line}: no section '{name}' can stand here")
    return cases


def check_case(session: Session, sql: str, sections: dict[str, str]) -> Iterator[str]:
    """Describes each section that does not hold. With no sections, the statement must succeed."""
    try:
        runs = not sections or sections.keys() - EXPLAIN_OF_SECTION.keys()
        result = session.sql(sql) if runs else None
        for name, expected in sections.items():
            if name in EXPLAIN_OF_SECTION:
                actual = skeleton(session.rows(f"{EXPLAIN_OF_SECTION[name]} {sql}")[0][0])
                holds = actual == expected
            else:
                actual = section_text(name, result)
                holds = section_holds(name, expected, actual, result.schema)
            if not holds:
                lines = difflib.unified_diff(
                    expected.split("\n"), actual.split("\n"), f"expected {name}", "got", lineterm=""
                )
                yield "\n".join(lines)
    except SqlError as error:
        if not is_expected_error(sections.get("error"), error.error_class):
            yield f"expected {sections.get('error', 'no error')}, got {error}"


def is_expected_error(expected: str | None, error_class: str) -> bool:
    family = error_class.partition(".")[0]
    if expected is None or family in ("NOT_IMPLEMENTED", "INTERNAL_ERROR"):
        return False
    if expected == "*":
        return family not in ("PARSE_SYNTAX_ERROR", "UNRESOLVED_ROUTINE")
    return family == expected.partition(".")[0]


def section_text(name: str, result: Result) -> str:
    printed = "\n".join("\t".join(row) for row in result.rows)
    lines = [line.rstrip() for line in printed.split("\n")]
    match name:
        case "schema" | "types":
            return result.schema
        case "ordered output":
            return "\n".join(lines).rstrip()
        case "output":
            return "\n".join(sorted(lines)).rstrip()
        case "digest":
            digest = hashlib.sha1(section_text("output", result).encode()).hexdigest()
            return f"{len(lines)} lines, sha1 {digest[:16]}"
        case "warnings":
            return "\n".join(sorted(set(result.warnings)))
    return "no error"


def section_holds(name: str, expected: str, actual: str, schema: str) -> bool:
    match name:
        case "types":
            return column_types(expected) == column_types(actual)
        case "output" | "ordered output":
            return same_rows(expected, actual, schema)
        case "warnings":  # Hibana may report a hint that Spark drops silently.
            wanted, raised = set(expected.split()), set(actual.split())
            return raised in (wanted, wanted | {"HINT_NOT_APPLICABLE"})
    return expected == actual


def column_types(schema: str) -> list[list[str]]:
    """The type names within each column, such as ["array", "int"]."""
    columns: list[list[str]] = []
    open_brackets = 0
    for container, scalar, closing in TYPE.findall(schema):
        if open_brackets <= 0:
            columns.append([])
        columns[-1].append(container or scalar)
        open_brackets += 1 if container else -len(closing)
    return columns


def same_rows(expected: str, actual: str, schema: str) -> bool:
    floating = {
        index for index, names in enumerate(column_types(schema)) if {"float", "double"} & {*names}
    }
    expected_rows = [line.split("\t") for line in expected.split("\n")]
    actual_rows = [line.split("\t") for line in actual.split("\n")]
    return list(map(len, expected_rows)) == list(map(len, actual_rows)) and all(
        wanted == got or (index in floating and differ_by_rounding(wanted, got))
        for rows in zip(expected_rows, actual_rows, strict=True)
        for index, (wanted, got) in enumerate(zip(*rows, strict=True))
    )


def differ_by_rounding(expected: str, actual: str) -> bool:
    """The last digits of a long fraction depend on the order in which a sum was added up."""
    return FRACTION.split(expected) == FRACTION.split(actual) and all(
        wanted == got
        or (len(max(wanted, got, key=len)) > 13 and math.isclose(float(wanted), float(got)))
        for wanted, got in zip(FRACTION.findall(expected), FRACTION.findall(actual), strict=True)
    )
