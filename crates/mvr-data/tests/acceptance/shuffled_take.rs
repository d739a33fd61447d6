//! `take` from a compressed table that is larger than the cache of batches.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use mvr_data::arrow_buffer::Buffer;
use mvr_data::arrow_schema::DataType;
use mvr_data::storage::{Entry, FileHandle, Metadata, PackageFiles, Storage};
use mvr_data::{Compression, DatasetPackage, Manifest, Matrix, PackageSource, Result, Vectors, WriterOptions};

const OBJECTS: usize = 200;
const OBJECT_BYTES: usize = 1 << 20;

/// A storage or a file that counts how often ranges are read.
#[derive(Debug)]
struct Counting<T>(T, Arc<AtomicUsize>);

impl Storage for Counting<PackageFiles> {
    fn root(&self) -> &Path {
        self.0.root()
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        self.0.list(folder)
    }

    fn metadata(&self, path: &str) -> Result<Option<Metadata>> {
        self.0.metadata(path)
    }

    fn open(&self, path: &str) -> Result<Arc<dyn FileHandle>> {
        Ok(Arc::new(Counting(self.0.open(path)?, self.1.clone())))
    }
}

impl FileHandle for Counting<Arc<dyn FileHandle>> {
    fn length(&self) -> u64 {
        self.0.length()
    }

    fn read_range(&self, range: Range<u64>) -> Result<Buffer> {
        self.1.fetch_add(1, SeqCst);
        self.0.read_range(range)
    }
}

#[test]
fn shuffled_ids_take_no_more_reads_than_ordered_ones() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("package");
    let manifest = Manifest::embedded("large", 1024, &DataType::UInt8, "chamfer").unwrap();
    let options = WriterOptions::default().with_compression(Compression::Zstd);
    let package = DatasetPackage::create(&root, manifest, options).unwrap();
    let values = vec![1u8; OBJECT_BYTES];
    for row in 0..OBJECTS {
        let vectors = Vectors::Padded(Matrix::new(&values, 1024).unwrap());
        package.base_table().append_vectors(&[row.to_string()], vectors).unwrap();
    }
    package.finish().unwrap();

    let reads_with_stride = |stride: usize| {
        let reads = Arc::new(AtomicUsize::new(0));
        let files = PackageFiles::new(Counting(PackageFiles::local(&root).unwrap(), reads.clone()));
        let table = DatasetPackage::from((&files).to_reader().unwrap()).base_table();
        let ids = (0..OBJECTS).map(|step| (step * stride % OBJECTS).to_string());
        assert_eq!(table.take(ids).unwrap().num_rows(), OBJECTS);
        reads.load(SeqCst)
    };
    assert_eq!(reads_with_stride(77), reads_with_stride(1));
}
