"""Aggregates, sorts, limits, chains of joins and subqueries, against plain Python."""

from collections import Counter, defaultdict

import pytest

from random_tables import (
    NULL_ROW,
    as_text,
    equal,
    find_matches,
    joined,
    less,
    present,
    seeds,
    sort_by,
)

SIZES = [300, 0, 2500, 1, 40]  # The count is prime to those of the domains and threads.
SOURCES = [
    "t",
    "t",
    "(SELECT /*+ REPARTITION(3) */ * FROM t)",
    "(SELECT /*+ REPARTITION(5, a) */ * FROM t)",
    "(SELECT /*+ REPARTITION_BY_RANGE(4, a, b) */ * FROM t)",
    "(SELECT /*+ REBALANCE(a) */ * FROM t)",
    "(SELECT /*+ COALESCE(1) */ * FROM t)",
    "(SELECT * FROM t CLUSTER BY b)",
    "(SELECT * FROM t WHERE id % 2 = 0 UNION ALL SELECT * FROM t WHERE id % 2 = 1)",
]


@pytest.fixture
def table(seed, database):
    return database.table("t", SIZES[seed % len(SIZES)], database.random.random() < 0.5)


def sources(database, count):
    """Yields ways to read all of the table, each under settings of its own."""
    for _ in range(count):
        database.vary_settings()
        yield database.random.choice(SOURCES)


AGGREGATES = {
    "count(*)": len,
    "count(a)": lambda rows: len(present(rows, "a")),
    "sum(n)": lambda rows: sum(values) if (values := present(rows, "n")) else None,
    "min(a)": lambda rows: min(present(rows, "a"), default=None),
    "max(b)": lambda rows: max(present(rows, "b"), default=None),
    "max(s)": lambda rows: max(present(rows, "s"), default=None),
    "count(DISTINCT a)": lambda rows: len(set(present(rows, "a"))),
    "count(DISTINCT s)": lambda rows: len(set(present(rows, "s"))),
}


@pytest.mark.parametrize("seed", seeds(16))
def test_aggregates(database, table):
    random = database.random
    for source in sources(database, 12):
        keys = random.sample(["a", "b", "n", "s", "id"], random.randint(0, 3))
        functions = random.sample(list(AGGREGATES), random.randint(0 if keys else 1, 3))
        groups = defaultdict(list, {} if keys else {(): []})
        for row in table:
            groups[tuple(getattr(row, key) for key in keys)].append(row)
        expected = as_text(
            (*key, *(AGGREGATES[function](rows) for function in functions))
            for key, rows in groups.items()
        )
        grouping = f" GROUP BY {', '.join(keys)}" if keys else ""
        sql = f"SELECT {', '.join(keys + functions)} FROM {source}{grouping}"
        database.check(sql, expected, either_zero=True)


@pytest.mark.parametrize("seed", seeds(16))
def test_sorts_and_top_n(database, table):
    random = database.random
    for source in sources(database, 8):
        rows, orders = table, []
        for column in ["id", *random.sample(["a", "b", "n", "s"], random.randint(0, 3))]:
            descending, nulls_first = random.random() < 0.5, random.random() < 0.5
            rows = sort_by(rows, column, descending, nulls_first)
            direction = "DESC" if descending else "ASC"
            orders.insert(0, f"{column} {direction} NULLS {'FIRST' if nulls_first else 'LAST'}")
        limit, offset = random.choice([None, None, 1, 10, 2100]), random.choice([0, 0, 3, 250])
        sql = f"SELECT * FROM {source} ORDER BY {', '.join(orders)}"
        sql += ("" if limit is None else f" LIMIT {limit}") + (f" OFFSET {offset}" * (offset > 0))
        database.check(sql, as_text(rows[offset:][:limit]), in_order=True)


@pytest.mark.parametrize("seed", seeds(8))
def test_limits_keep_enough_different_rows(database, table):
    random = database.random
    allowed = Counter(as_text(row for row in table if less(-5, row.n)))
    for source in sources(database, 8):
        limit, offset = random.choice([0, 1, 10, 2100]), random.choice([0, 3, 250])
        sql = f"SELECT * FROM {source} WHERE n > -5 LIMIT {limit} OFFSET {offset}"
        rows = database.rows(random.choice([sql, f"SELECT * FROM ({sql}) DISTRIBUTE BY a"]))
        assert len(rows) == min(limit, max(len(allowed) - offset, 0)), database.describe(sql)
        assert not Counter(rows) - allowed, database.describe(sql)


def join_next_table(random, rows, usable, index, table):
    """Joins table `index` to rows that hold a row of each earlier table. Returns its SQL too."""
    kind = random.choice(["INNER"] * 5 + ["LEFT", "LEFT", "RIGHT", "FULL", "SEMI", "SEMI", "ANTI"])
    columns = random.choice([["a"], ["a"], ["id"], ["a", "b"], ["n", "b"]])
    links = [(random.choice(usable), column) for column in columns]

    def holds(row, other):
        return all(equal(getattr(row[at], name), getattr(other, name)) for at, name in links)

    pairs = joined(kind, rows, table, find_matches(rows, table, holds), (NULL_ROW,) * index)
    if kind not in ("SEMI", "ANTI"):
        usable.append(index)
    condition = " AND ".join(f"t{at}.{name} = t{index}.{name}" for at, name in links)
    return [(*row, other) for row, other in pairs], f" {kind} JOIN t{index} ON {condition}"


@pytest.mark.parametrize("seed", seeds(16))
def test_chains_of_joins(database):
    """Under `fast` these are reordered, and each table passes its keys to the others' scans."""
    random = database.random
    tables = [database.table(f"t{at}", size) for at, size in enumerate([200, 40, 25, 15])]
    for _ in range(5):
        rows, usable, source = [(row,) for row in tables[0]], [0], "t0"
        for index in range(1, random.randint(3, 4)):
            rows, clause = join_next_table(random, rows, usable, index, tables[index])
            source += clause
        filtered, bound = random.choice(usable), random.randint(-3, 9)
        if random.random() < 0.6:
            rows = [row for row in rows if less(row[filtered].n, bound)]
            source += f" WHERE t{filtered}.n < {bound}"
        columns = ", ".join(f"t{at}.id" for at in usable)
        expected = as_text([row[at].id for at in usable] for row in rows)
        counts = Counter(row[filtered].a for row in rows)
        for forced in ("none", random.choice(["broadcast", "shuffle_hash", "merge"])):
            database.vary_settings()
            database.set({"hibana.join.force": forced})
            database.check(f"SELECT {columns} FROM {source}", expected)
            sql = f"SELECT t{filtered}.a, count(*) FROM {source} GROUP BY 1"
            database.check(sql, as_text(counts.items()), either_zero=True)


@pytest.mark.parametrize("seed", seeds(10))
def test_correlated_subqueries(database, table):
    random = database.random
    outer = database.table("o", 25)
    correlations = {
        "i.a = o.a": lambda o, i: equal(i.a, o.a),
        "i.a = o.a AND i.b = o.b": lambda o, i: equal(i.a, o.a) and equal(i.b, o.b),
        "i.a = o.a AND i.n > 0": lambda o, i: equal(i.a, o.a) and less(0, i.n),
        "i.a <=> o.a": lambda o, i: i.a == o.a,
        "i.b = o.b AND i.n < o.n": lambda o, i: equal(i.b, o.b) and less(i.n, o.n),
    }
    for correlation, holds in correlations.items():
        groups = [(o, [i for i in table if holds(o, i)]) for o in outer]
        function = random.choice(["count(*)", "count(a)", "sum(n)", "max(s)"])
        aggregating = {
            f"SELECT id, (SELECT {function} {{}}) FROM o": [
                (o.id, AGGREGATES[function](rows)) for o, rows in groups
            ],
            "SELECT id FROM o WHERE n >= (SELECT count(*) {})": [
                [o.id] for o, rows in groups if less(len(rows) - 1, o.n)
            ],
        }
        for sql, expected in {
            **({} if " < o." in correlation else aggregating),  # Hibana refuses those.
            "SELECT id FROM o WHERE NOT EXISTS (SELECT 1 {})": [
                [o.id] for o, rows in groups if not rows
            ],
            "SELECT id FROM o WHERE s IN (SELECT s {})": [
                [o.id] for o, rows in groups if o.s in present(rows, "s")
            ],
        }.items():
            database.vary_settings()
            database.check(sql.format(f"FROM t i WHERE {correlation}"), as_text(expected))
