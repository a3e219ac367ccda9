"""Writers of Delta Lake and Iceberg tables, which skip a test without their library."""

import pytest


def save_delta(frame, location, **options):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(str(location), frame.to_arrow(), **options)
    return deltalake.DeltaTable(str(location), storage_options=options.get("storage_options"))


def save_iceberg(frame, location, properties=None, **settings):
    pytest.importorskip("sqlalchemy")
    catalogs = pytest.importorskip("pyiceberg.catalog.memory")
    catalog = catalogs.InMemoryCatalog("tests", **settings)
    catalog.create_namespace("shop")
    rows = frame.to_arrow()
    table = catalog.create_table(
        "shop.table", rows.schema, location=str(location), properties=properties or {}
    )
    table.append(rows)
    return table
