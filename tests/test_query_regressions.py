"""Queries in which two parts of the planner once got in each other's way."""

import pyarrow as pa
import pyarrow.parquet as pq


def test_a_table_that_filters_a_scan_is_built_though_its_exchange_has_a_twin(
    open_session, tmp_path
):
    few, many = [0, 2, 4], [number % 40 for number in range(120)]
    session = open_session({"spark.sql.adaptive.enabled": "false"})
    for name, keys in {"few": few, "many": many}.items():
        pq.write_table(pa.table({"k": keys}), tmp_path / name)
        session.sql(f"CREATE TEMP VIEW {name} USING parquet OPTIONS (path '{name}')")
    branch = """SELECT /*+ MERGE(many) */ 1
                FROM (SELECT k FROM range(100) JOIN few ON id = k) JOIN many USING (k)"""
    matches = sum(key in few for key in many)
    assert session.rows(f"SELECT count(*) FROM ({branch} UNION ALL {branch})") == [
        [str(2 * matches)]
    ]


def test_partitions_that_only_a_subquery_sees_are_sparks(open_session):
    session = open_session({"spark.sql.adaptive.enabled": "false"})
    misplaced = """SELECT count(*) FROM (SELECT id FROM range(1000) DISTRIBUTE BY id)
                   WHERE spark_partition_id() <> pmod(hash(id), 200)"""
    assert session.rows(f"SELECT ({misplaced})") == [["0"]]


def test_a_long_chain_of_stages_is_planned_again_only_near_its_end(open_session):
    session = open_session(
        {
            "hibana.preset": "spark",
            "spark.sql.autoBroadcastJoinThreshold": "-1",
            "spark.sql.shuffle.partitions": "2",
        }
    )
    links = 120
    joins = " ".join(
        f"LEFT JOIN (SELECT id, id + 1 AS next FROM range({link + 2})) t{link + 1} "
        f"ON t{link + 1}.id = t{link}.next"
        for link in range(links)
    )
    chain = f"SELECT t{links}.next FROM (SELECT id AS next FROM range(1)) t0 {joins}"
    assert session.rows(chain) == [[str(links)]]
