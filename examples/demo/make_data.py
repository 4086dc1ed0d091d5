"""Writes the demo's tables into a folder: ten million sales, and the stores that made them."""

from __future__ import annotations

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

ROW_GROUPS = 40
ROWS_IN_GROUP = 250_000
FIRST_DAY = 20089  # 2025-01-01, in days since 1970
CITIES = {
    "France": ["Lyon", "Nantes", "Nîmes"],
    "Ghana": ["Accra", "Kumasi"],
    "Japan": ["Kyoto", "Osaka", "Sapporo", "Sendai"],
    "Norway": ["Bergen"],
    "Peru": ["Cusco", "Lima"],
}
STORES = [(city, country) for country, cities in CITIES.items() for city in cities]


def random_integers(low: int, count: int, seed: int) -> pa.Array:
    scaled = pc.multiply(pc.random(ROWS_IN_GROUP, initializer=seed), count)
    return pc.add(pc.floor(scaled), low).cast(pa.int32())


def sales(group: int) -> pa.Table:
    return pa.table(
        {
            "store_id": random_integers(0, len(STORES), seed=3 * group),
            "day": random_integers(FIRST_DAY, 365, seed=3 * group + 1).cast(pa.date32()),
            "quantity": random_integers(1, 20, seed=3 * group + 2),
        }
    )


def stores() -> pa.Table:
    return pa.table(
        {
            "id": pa.array(range(len(STORES)), pa.int32()),
            "city": [city for city, _ in STORES],
            "country": [country for _, country in STORES],
        }
    )


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(stores(), folder / "stores.parquet")
    with pq.ParquetWriter(folder / "sales.parquet", sales(0).schema) as writer:
        for group in range(ROW_GROUPS):
            writer.write_table(sales(group))
    print(f"sales: {ROW_GROUPS * ROWS_IN_GROUP:,} rows; stores: {len(STORES)} rows")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
