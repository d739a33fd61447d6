import pyarrow as pa
from qdrant_client import QdrantClient, models

import mvr_data


def build(package: mvr_data.DatasetPackage, folder: str) -> QdrantClient:
    documents = [vectors for _, arrays in package.base_table.arrays() for vectors in arrays]
    maxsim = {"distance": "Dot", "multivector_config": models.MultiVectorConfig(comparator="max_sim")}
    client = QdrantClient(path=folder)
    client.create_collection("base", models.VectorParams(size=documents[0].shape[1], **maxsim))
    client.upload_collection("base", (vectors.tolist() for vectors in documents), ids=range(len(documents)))
    return client


def search(package: mvr_data.DatasetPackage, client: QdrantClient, k: int, _effort: int) -> pa.Table:
    queries = (vectors.tolist() for _, arrays in package.query_table.arrays() for vectors in arrays)
    found = [client.query_points("base", query, limit=k).points for query in queries]
    rows = [[hit.id for hit in hits] for hits in found]
    return mvr_data.make_run(package, rows=rows, scores=[[hit.score for hit in hits] for hits in found])
