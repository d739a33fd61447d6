//! More shards than five digits can number, or a process can map.

use mvr_data::arrow_schema::DataType;
use mvr_data::{DatasetPackage, Doubt, Manifest, Matrix, Vectors, WriterOptions};

#[test]
fn a_package_of_100_001_shards_reads_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let values = Vec::from_iter(0..100_001);
    let ids = Vec::from_iter(values.iter().map(i32::to_string));
    let manifest = Manifest::embedded("many", 1, &DataType::Int32, "chamfer").unwrap();
    let options = WriterOptions::default().with_shard_bytes(1).allowing(Doubt::VectorsZero);
    let package = DatasetPackage::create(folder.path().join("many"), manifest, options).unwrap();
    let base = package.base_table();
    base.append_vectors(&ids, Vectors::Padded(Matrix::new::<i32>(&values, 1).unwrap())).unwrap();
    package.finish().unwrap();

    assert!(package.root_path().join("base/part-100000.arrow").is_file());
    let held = base.read_table().unwrap();
    assert_eq!(held.batches.len(), 100_001);
    assert_eq!(base.ids().unwrap(), ids);
    assert_eq!(base.vectors("100000").unwrap().as_slice::<i32>().unwrap(), [100_000]);
    if let Ok(maps) = std::fs::read_to_string("/proc/self/maps")
        && let Ok(files) = std::fs::read_dir("/proc/self/fd")
    {
        assert!(maps.lines().count() < 65_530 && files.count() < 1024);
    }
}
