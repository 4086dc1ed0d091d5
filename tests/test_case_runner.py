"""The case runner must notice a wrong answer, or every case would pass."""

import pytest

from cases import check_case, column_types, read_cases
from plan_skeleton import skeleton
from porcelain import Result, SqlError


class CannedSession:
    def __init__(self, answer):
        self.answer = answer

    def sql(self, statement):
        if isinstance(self.answer, SqlError):
            raise self.answer
        return self.answer


RESULT = Result(
    "struct<a:decimal(20,15),b:double>",
    [["2.000000000000001", "0.30000000000000004"], ["1.000000000000000", "NULL"]],
    ["HINT_OVERRIDDEN"],
)


@pytest.mark.parametrize(
    ("answer", "section", "text", "holds"),
    [
        (RESULT, "output", "1.000000000000000\tNULL\n2.000000000000001\t0.3", True),
        (RESULT, "output", "1.000000000000000\tNULL\n2.000000000000002\t0.3", False),
        (RESULT, "output", "1.000000000000000\tNULL\n2.000000000000001\t0.31", False),
        (RESULT, "output", "1.000000000000000\tNULL", False),
        (RESULT, "ordered output", "1.000000000000000\tNULL\n2.000000000000001\t0.3", False),
        (RESULT, "types", "struct<x:decimal(20,15),y:double>", True),
        (RESULT, "types", "struct<a:decimal(21,15),b:double>", False),
        (RESULT, "schema", "struct<x:decimal(20,15),y:double>", False),
        (RESULT, "digest", "2 lines, sha1 0000000000000000", False),
        (RESULT, "warnings", "HINT_OVERRIDDEN", True),
        (RESULT, "warnings", "", False),
        (RESULT, "error", "*", False),
        (SqlError("CAST_OVERFLOW.DETAIL", ""), "error", "CAST_OVERFLOW", True),
        (SqlError("CAST_OVERFLOW", ""), "error", "DIVIDE_BY_ZERO", False),
        (SqlError("CAST_OVERFLOW", ""), "output", "", False),
        (SqlError("NOT_IMPLEMENTED", ""), "error", "*", False),
    ],
)
def test_section(answer, section, text, holds):
    assert (not list(check_case(CannedSession(answer), "", {section: text}))) == holds


def test_misspelt_section_is_refused(tmp_path):
    path = tmp_path / "typo.case"
    path.write_text("-- !query\nSELECT 1\n-- !query outptu\n1\n")
    with pytest.raises(ValueError, match=r"typo\.case:3"):
        read_cases(path)


def test_column_types_see_through_names_and_nesting():
    schema = "struct<(a < b):boolean,f(x, y):map<string,array<double>>,n:int>"
    assert column_types(schema) == [["boolean"], ["map", "string", "array", "double"], ["int"]]


def test_skeleton_keeps_only_what_moves_data():
    plan = """== Physical Plan ==
AdaptiveSparkPlan isFinalPlan=false
+- HashAggregate(keys=[k#1], functions=[sum(v#2)])
   +- Exchange hashpartitioning(k#1L, coalesce(v#2, 0), 4), ENSURE_REQUIREMENTS, [plan_id=7]
      +- BroadcastHashJoin [k#1], [c#5], LeftSemi, BuildRight, false
         :- Filter (v#2 > Subquery subquery#9)
         :  :  +- Subquery subquery#9
         :  :     +- Range (0, 3, step=1)
         :  +- FileScan parquet [v#2,k#1] PushedFilters: [IsNotNull(k)]
         +- BroadcastExchange HashedRelationBroadcastMode(List(c#5), false)
            +- Range (0, 9, step=1)
"""
    assert skeleton(plan).split("\n") == [
        "Aggregate",
        "  Exchange hash(k, ?, 4) ENSURE_REQUIREMENTS",
        "    BroadcastHashJoin LeftSemi BuildRight",
        "      Scan [k, v]",
        "      BroadcastExchange hashed",
        "        Range",
    ]
