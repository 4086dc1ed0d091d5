from tools.check_folder_order import violations


def test_only_includes_of_earlier_folders_are_allowed(tmp_path):
    files = {
        "cli/main.c": '#include <hibana/hibana.h>\n#include "base/pool.h"\n',
        "src/base/pool.c": '#include "base/pool.h"\n#include "../sql/parser.h"\n',
        "src/format/parquet/page.c": '#include "column/type.h"\n#include "planner/plan.h"\n',
        "src/misc/other.c": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert [line.partition(": ")[0] for line in violations(tmp_path)] == [
        "cli/main.c:2",
        "src/base/pool.c:2",
        "src/format/parquet/page.c:2",
        "src/misc/other.c",
    ]
