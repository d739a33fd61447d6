import lancedb
import pyarrow as pa

import mvr_data


def build(package: mvr_data.DatasetPackage, folder: str) -> lancedb.table.Table:
    vectors = pa.list_(package.base_table.schema.field("vectors").type.field(0).type)  # it cannot search a large_list
    rows = package.base_table.read_table().cast(pa.schema({"object_id": pa.string(), "vectors": vectors}))
    table = lancedb.connect(folder).create_table("base", rows)
    table.create_index(metric="cosine", vector_column_name="vectors", num_partitions=64)
    return table


def search(package: mvr_data.DatasetPackage, table: lancedb.table.Table, k: int, probes: int) -> pa.Table:
    queries = (table.search(vectors) for _, arrays in package.query_table.arrays() for vectors in arrays)
    found = [query.nprobes(probes).limit(k).select(["object_id", "_distance"]).to_arrow() for query in queries]
    ids = [hits["object_id"] for hits in found]
    return mvr_data.make_run(package, ids=ids, distances=[hits["_distance"] for hits in found])
