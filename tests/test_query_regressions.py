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
