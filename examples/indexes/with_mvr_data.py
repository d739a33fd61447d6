import shutil

import pyarrow as pa

import mvr_data


def build(package: mvr_data.DatasetPackage, folder: str) -> mvr_data.DatasetPackage:
    # A copy, since an index changes a package's digest.
    copy = shutil.copytree(package.root_path(), f"{folder}/indexed")
    mvr_data.index(copy, vectors=True)
    return mvr_data.DatasetPackage.open(copy)


def search(package: mvr_data.DatasetPackage, index: mvr_data.DatasetPackage, k: int, percent: int) -> pa.Table:
    return mvr_data.search(index, k, recall=percent / 100)
