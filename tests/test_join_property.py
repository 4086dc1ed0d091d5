"""Every strategy of every join type must give the rows of two nested Python loops."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import pytest

from random_tables import (
    NULL_ROW,
    Row,
    as_text,
    equal,
    find_matches,
    joined,
    less,
    seeds,
)

HINTS = {
    "BROADCAST": "BroadcastHashJoin",
    "SHUFFLE_HASH": "ShuffledHashJoin",
    "MERGE": "SortMergeJoin",
    "SHUFFLE_REPLICATE_NL": "CartesianProduct",
}
JOIN_TYPES = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
# The large ones span several batches. The count is prime to those of the domains and threads.
SIZES = [(150, 120), (0, 40), (2300, 20), (40, 0), (20, 2300), (1, 60), (90, 200)]


@dataclass(frozen=True)
class Condition:
    sql: str
    holds: Callable[[Row, Row], bool]

    def __and__(self, other):
        return Condition(
            f"{self.sql} AND {other.sql}", lambda x, y: self.holds(x, y) and other.holds(x, y)
        )


SAME_A = Condition("x.a = y.a", lambda x, y: equal(x.a, y.a))
KEYS = [
    SAME_A,
    Condition("x.a <=> y.a", lambda x, y: x.a == y.a),
    SAME_A & Condition("y.b = x.b", lambda x, y: equal(x.b, y.b)),
    SAME_A & Condition("x.b <=> y.b", lambda x, y: x.b == y.b),
]
UNIQUE_KEY = Condition(
    "x.id = if(y.id % 9 = 0, NULL, y.id - 7)", lambda x, y: y.id % 9 != 0 and x.id == y.id - 7
)
RESIDUALS = [
    Condition("x.n < y.n", lambda x, y: less(x.n, y.n)),
    Condition("(x.s < y.s OR x.n IS NULL)", lambda x, y: less(x.s, y.s) or x.n is None),
    Condition("x.n > -4", lambda x, y: less(-4, x.n)),
    Condition("y.n < 4", lambda x, y: less(y.n, 4)),
]
KEYLESS = [
    Condition("x.a < y.a AND x.n > y.n + 12", lambda x, y: far_above(x.n, y.n) and less(x.a, y.a)),
    Condition("(x.a = y.a OR x.id = y.id)", lambda x, y: equal(x.a, y.a) or x.id == y.id),
    Condition("x.id < 3 AND y.n > 5", lambda x, y: x.id < 3 and less(5, y.n)),
]


def far_above(left, right):
    return right is not None and less(right + 12, left)


@pytest.fixture
def tables(seed, database):
    """The larger one may be skewed."""
    sizes = SIZES[seed % len(SIZES)]
    is_skewed = database.random.random() < 0.5
    return [
        database.table(name, size, is_skewed and size == max(sizes))
        for name, size in zip("xy", sizes, strict=True)
    ]


def strategies(database, sides):
    """Yields each hint, on one of the sides, and then none; each under settings of its own."""
    for hint in HINTS:
        database.vary_settings()
        yield f"/*+ {hint}({database.random.choice(sides)}) */"
    database.vary_settings()
    forced = database.random.choice(["none", "none", "broadcast", "shuffle_hash", "merge"])
    database.set({"hibana.join.force": forced})
    yield ""


def random_condition(random):
    keys = random.choice(KEYS)
    return keys & random.choice(RESIDUALS) if random.random() < 0.5 else keys


def check_join_types(database, left, right, condition):
    matches = find_matches(left, right, condition.holds)
    for kind in JOIN_TYPES:
        pairs = joined(kind, left, right, matches, NULL_ROW)
        if kind in ("SEMI", "ANTI"):
            columns, expected = "x.*", as_text(x for x, _ in pairs)
        else:
            columns = "x.id, x.a, y.id, y.a, y.s"
            expected = as_text((x.id, x.a, y.id, y.a, y.s) for x, y in pairs)
        for hint in strategies(database, "xy"):
            database.check(
                f"SELECT {hint} {columns} FROM x {kind} JOIN y ON {condition.sql}", expected
            )


@pytest.mark.parametrize("seed", seeds(16))
def test_joins_with_keys(database, tables):
    check_join_types(database, *tables, random_condition(database.random))


@pytest.mark.parametrize("seed", seeds(7))
def test_joins_on_dense_unique_keys(database, tables):
    check_join_types(database, *tables, UNIQUE_KEY)


def test_a_merge_join_gives_a_keys_rows_in_their_order(open_session):
    rows = open_session({}).rows(
        """SELECT /*+ MERGE(y) */ x.id, y.id
           FROM range(5) x JOIN range(0, 400, 1, 1) y ON x.id = y.id % 5"""
    )
    for key in range(5):
        assert [int(y) for x, y in rows if int(x) == key] == list(range(key, 400, 5))


@pytest.mark.parametrize("seed", seeds(6))
def test_joins_of_bucketed_tables(seed, database):
    sizes = zip("xy", SIZES[seed % len(SIZES)], strict=True)
    tables = [database.bucketed_table(name, size) for name, size in sizes]
    check_join_types(database, *tables, database.random.choice([SAME_A, SAME_A, KEYS[2]]))


@pytest.mark.parametrize("seed", seeds(7))
def test_joins_without_keys(seed, database, tables):
    check_join_types(database, *tables, KEYLESS[seed % len(KEYLESS)])


@pytest.mark.parametrize("seed", seeds(8))
def test_existence_and_single_joins(database, tables):
    left, right = tables
    condition = random_condition(database.random)
    matches = list(zip(left, find_matches(left, right, condition.holds), strict=True))
    expected = as_text([x.id] for x, found in matches if found or less(6, x.n))
    for hint in strategies(database, "y"):
        subquery = f"SELECT {hint} 1 FROM y WHERE {condition.sql}"
        database.check(f"SELECT id FROM x WHERE n > 6 OR EXISTS ({subquery})", expected)

    # Among the rows before `end`, none is a second match.
    end = min((found[1] for _, found in matches if len(found) > 1), default=len(right))
    expected = as_text(
        (x.id, right[found[0]].s if found and found[0] < end else None) for x, found in matches
    )
    for hint in strategies(database, "y"):
        sql = f"SELECT id, (SELECT {hint} y.s FROM y WHERE {condition.sql} AND y.id < {{}}) FROM x"
        database.check(sql.format(end), expected)
        if end < len(right):
            error = database.session.error(sql.format(end + 1))
            assert error.error_class == "SCALAR_SUBQUERY_TOO_MANY_ROWS", database.describe(sql)


@pytest.mark.parametrize("seed", seeds(8))
def test_not_in(database, tables):
    def may_equal(left, right):
        return left is None or right is None or left == right

    left, right = tables
    for test, may_match in {
        "a NOT IN (SELECT {} a FROM y)": lambda x, y: may_equal(x.a, y.a),
        "a NOT IN (SELECT {} a FROM y WHERE a IS NOT NULL)": (
            lambda x, y: y.a is not None and may_equal(x.a, y.a)
        ),
        "(a, b) NOT IN (SELECT {} a, b FROM y)": (
            lambda x, y: may_equal(x.a, y.a) and may_equal(x.b, y.b)
        ),
        "a NOT IN (SELECT {} a FROM y WHERE x.n = y.n)": (
            lambda x, y: equal(x.n, y.n) and may_equal(x.a, y.a)
        ),
    }.items():
        expected = as_text([x.id] for x in left if not any(may_match(x, y) for y in right))
        for hint in strategies(database, "y"):
            database.check(f"SELECT id FROM x WHERE {test.format(hint)}", expected)


@pytest.mark.parametrize("seed", [2])
def test_hints_and_settings_reach_the_code_that_they_are_meant_to(database):
    database.table("x", 2000, is_skewed=True)
    database.table("y", 60)
    plans = ""
    rewrites = ("skew=true", "AQEShuffleRead coalesced", "AQEShuffleRead local")
    for _ in range(200):
        if all(rewrite in plans for rewrite in rewrites):
            break
        for hint in strategies(database, "y"):
            sql = f"EXPLAIN ANALYZE SELECT {hint} * FROM x JOIN y ON x.a = y.a"
            plan = database.rows(sql)[0][0].partition("== Initial Plan ==")[0]
            assert all(name in plan for word, name in HINTS.items() if f" {word}(" in hint), plan
            plans += plan
    for rewrite in rewrites:
        assert rewrite in plans


@pytest.mark.parametrize(
    ("preset", "adaptive", "value"),
    [
        ("spark", "true", "id % 7"),
        ("fast", "true", "max(id % 7)"),
        ("spark", "false", "max(id % 7)"),  # The slow part is a stage below the broadcast.
    ],
)
def test_a_slow_broadcast_is_cancelled(open_session, preset, adaptive, value):
    session = open_session({"hibana.preset": preset, "spark.sql.adaptive.enabled": adaptive})
    session.sql("SET spark.sql.broadcastTimeout=1")
    sql = (
        "SELECT /*+ BROADCAST(y) */ count(*) FROM range(10) x JOIN"
        f" (SELECT {value} AS id FROM range({{}}) WHERE id DIV 3 + id = 4) y ON x.id = y.id"
    )
    start = time.monotonic()
    error = session.error(sql.format(10**11))
    assert 1 <= time.monotonic() - start < 30
    assert error.error_class == "BROADCAST_TIMEOUT"
    assert "spark.sql.broadcastTimeout" in error.message
    assert "spark.sql.autoBroadcastJoinThreshold" in error.message
    session.sql("RESET spark.sql.broadcastTimeout")
    assert session.rows(sql.format(100)) == [["1"]]
