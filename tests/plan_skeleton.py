"""Reduces EXPLAIN's text to the nodes that move data, as the `plan` sections record them."""

from __future__ import annotations

import re
from dataclasses import dataclass

TREE_LINES = re.compile(r"[ :+|-]*")
CODEGEN_MARK = re.compile(r"^\*\(\d+\) ")
NAMED_ONLY = {
    "CartesianProduct", "Expand", "InMemoryTableScan", "LocalTableScan", "Range",
    "ReusedExchange", "TakeOrderedAndProject", "Union", "Window",
}  # fmt: skip
HIDES_ITS_CHILDREN = ("Subquery", "ReusedSubquery", "InMemoryRelation", "EmptyRelation")
JOIN_TYPES = r"Inner|Cross|(?:Left|Right|Full)Outer|Left(?:Semi|Anti|Single)|ExistenceJoin"
ORIGINS = r"ENSURE_REQUIREMENTS|REPARTITION_BY_\w+|REBALANCE_\w+"


@dataclass
class Ancestor:
    column: int
    text: str
    labels: tuple[str, ...]  # Those that are shown on the path from the root, its own included.


def skeleton(plan: str) -> str:
    lines = []
    path = [Ancestor(-1, "", ())]
    hidden_from = None
    for line in plan.splitlines():
        column = TREE_LINES.match(line).end()
        text = CODEGEN_MARK.sub("", line[column:])
        if not text or (hidden_from is not None and column >= hidden_from):
            continue
        hidden_from = column + 1 if text.startswith(HIDES_ITS_CHILDREN) else None
        if text.startswith("=="):
            hidden_from = column if "Initial Plan" in text else None
            continue
        while path[-1].column >= column:
            path.pop()
        labels = path[-1].labels
        label = label_of(text)
        if label and not is_part_of_aggregate(label, path[-1]):
            lines.append("  " * len(labels) + label)
            labels += (label,)
        path.append(Ancestor(column, text, labels))
    return "\n".join(lines)


def is_part_of_aggregate(label: str, parent: Ancestor) -> bool:
    if label == "Aggregate":
        return parent.labels[-1:] == ("Aggregate",)
    return label == "Sort local" and parent.text.startswith("SortAggregate")


def first_of(pattern: str, text: str) -> list[str]:
    return re.findall(rf"\b(?:{pattern})\b", text)[:1]


def label_of(text: str) -> str | None:
    match name := re.match(r"\w*", text)[0]:
        case _ if name in NAMED_ONLY:
            return name
        case "EmptyRelation":
            return "LocalTableScan"
        case "Scan" if text.startswith("Scan In-memory table"):
            return "InMemoryTableScan"
        case "FileScan":
            columns = re.findall(r"(\w+)#\d+", re.search(r"\[(.*?)\]", text)[1])
            return f"Scan [{', '.join(sorted(columns))}]" + " bucketed" * ("Bucketed: true" in text)
        case "HashAggregate" | "ObjectHashAggregate" | "SortAggregate":
            return "Aggregate"
        case "Sort":
            return "Sort global" if "], true" in text else "Sort local"
        case "Coalesce":
            return f"Coalesce {text.split()[1]}"
        case "BroadcastHashJoin" | "ShuffledHashJoin" | "SortMergeJoin" | "BroadcastNestedLoopJoin":
            words = [name, *first_of(JOIN_TYPES, text), *first_of("BuildLeft|BuildRight", text)]
            return " ".join(words) + " skew" * ("(skew=true)" in text)
        case "BroadcastExchange":
            return f"{name} {'hashed' if 'HashedRelationBroadcastMode' in text else 'identity'}"
        case "Exchange":
            return " ".join([name, partitioning_of(text), *first_of(ORIGINS, text)])
        case "AQEShuffleRead" if kinds := first_of("skewed|local", text):
            return f"{name} {kinds[0]}"
    return None


def partitioning_of(exchange: str) -> str:
    found = re.match(r"Exchange (hash|range|RoundRobin)[pP]artitioning\((.*)", exchange)
    if not found:
        return "single"
    # Inner brackets are folded away until the next closing one ends the list of arguments.
    arguments, folded = found[2], 1
    while folded:
        arguments, folded = re.subn(r"[(\[][^()\[\]]*[)\]]", "?", arguments)
    *keys, count = (argument.strip() for argument in arguments.partition(")")[0].split(","))
    return f"{found[1].lower()}({', '.join([*map(key_of, keys), count])})"


def key_of(expression: str) -> str:
    """A plain column loses its id, and anything computed becomes a question mark."""
    column = re.fullmatch(r"([A-Za-z]\w*)#\d+L?( (?:ASC|DESC) NULLS (?:FIRST|LAST))?", expression)
    return column[1] + (column[2] or "") if column else "?"
