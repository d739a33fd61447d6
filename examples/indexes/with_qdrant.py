import pyarrow as pa
from qdrant_client import QdrantClient, models

import mvr_data


def build(package: mvr_data.DatasetPackage, folder: str) -> QdrantClient:
    client, dimension = QdrantClient(path=folder), package.base_table.schema.field("vectors").type.value_type.list_size
    maxsim = models.MultiVectorConfig(comparator="max_sim")
    client.create_collection("base", models.VectorParams(size=dimension, distance="Dot", multivector_config=maxsim))
    documents = (vectors.tolist() for _, arrays in package.base_table.arrays() for vectors in arrays)
    client.upload_collection("base", documents, ids=range(len(package.base_table)))  # its IDs must be integers
    return client


def search(package: mvr_data.DatasetPackage, client: QdrantClient, k: int, _effort: int) -> pa.Table:
    queries = (vectors.tolist() for _, arrays in package.query_table.arrays() for vectors in arrays)
    found = [client.query_points("base", query, limit=k).points for query in queries]
    rows = [[hit.id for hit in hits] for hits in found]
    return mvr_data.make_run(package, rows=rows, scores=[[hit.score for hit in hits] for hits in found])
