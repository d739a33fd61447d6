//! What the tests share: small packages, and a server in memory that fails on request.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures::{StreamExt, stream};
use http::StatusCode;
use mvr_data::arrow_schema::DataType;
use mvr_data::{DatasetPackage, Manifest, Matrix, Qrels, Vectors, WriterOptions};

use crate::net::{Failure, Reply, Span, Transport};

const CHUNK_BYTES: usize = 10_000;

/// The one vector of the object `d<number>`.
pub(crate) fn vector_of(number: usize) -> [f32; 8] {
    [number as f32 + 1.0; 8]
}

/// A package whose objects are in shards of about a hundred.
pub(crate) fn embedded_package(folder: &Path, name: &str, objects: usize) -> PathBuf {
    let root = folder.join(name);
    let manifest = Manifest::embedded(name, 8, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(&root, manifest, WriterOptions::default().with_shard_bytes(5000)).unwrap();
    for (table, prefix, count) in [(package.base_table(), "d", objects), (package.query_table(), "q", 1)] {
        for number in 0..count {
            let values = vector_of(number);
            let vectors = [Matrix::new(&values, 8).unwrap()];
            table.append_vectors(&[format!("{prefix}{number}")], Vectors::Each(&vectors)).unwrap();
        }
    }
    let qrels = Qrels::from([("q0".into(), [("d0".into(), 1)].into())]);
    package.ground_truth_table().append_judgments(&qrels, Default::default()).unwrap();
    package.finish().unwrap();
    root
}

pub(crate) fn files_of(root: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(root).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let relative = |path: &Path| path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
    files.map(|entry| (relative(entry.path()), std::fs::read(entry.path()).unwrap())).collect()
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Status(StatusCode),
    CutAfter(usize),
    FlipsLastBit,
    IgnoresRange,
    Endless,
    Declares(u64),
}

#[derive(Default)]
pub(crate) struct FakeServer {
    files: Mutex<HashMap<String, Bytes>>,
    /// For each file, its fault and how many more requests get it.
    faults: Mutex<HashMap<String, (Fault, usize)>>,
    requests: Mutex<Vec<String>>,
    bytes_sent: Arc<AtomicUsize>,
}

impl FakeServer {
    pub(crate) fn of_folder(root: &Path) -> Arc<Self> {
        let server = Self::default();
        for (path, content) in files_of(root) {
            server.put(&path, &content);
        }
        Arc::new(server)
    }

    pub(crate) fn put(&self, path: &str, content: &[u8]) {
        self.files.lock().unwrap().insert(path.into(), Bytes::copy_from_slice(content));
    }

    pub(crate) fn fail(&self, path: &str, fault: Fault, times: usize) {
        self.faults.lock().unwrap().insert(path.into(), (fault, times));
    }

    /// The files that were asked for since the last call, sorted.
    pub(crate) fn requests(&self) -> Vec<String> {
        let mut requests = std::mem::take(&mut *self.requests.lock().unwrap());
        requests.sort();
        requests
    }

    pub(crate) fn bytes_sent(&self) -> usize {
        self.bytes_sent.load(Relaxed)
    }

    fn next_fault(&self, path: &str) -> Option<Fault> {
        let mut faults = self.faults.lock().unwrap();
        let (fault, times) = faults.get_mut(path)?;
        *times = times.checked_sub(1)?;
        Some(*fault)
    }
}

impl Transport for FakeServer {
    fn get(&self, path: &str, mut span: Span) -> Result<Reply, Failure> {
        self.requests.lock().unwrap().push(path.into());
        let file = self.files.lock().unwrap().get(path).cloned().ok_or(Failure::of_status(StatusCode::NOT_FOUND))?;
        let fault = self.next_fault(path);
        if let Some(Fault::IgnoresRange) = fault {
            span = Span::default();
        }
        let mut content = file[span.start as usize..span.end.map_or(file.len(), |end| end as usize)].to_vec();
        let mut length = Some(content.len() as u64);
        let mut ending = stream::empty().boxed();
        match fault {
            Some(Fault::Status(status)) => return Err(Failure::of_status(status)),
            Some(Fault::CutAfter(bytes)) => {
                content.truncate(bytes);
                ending = stream::iter([Err(Failure::Interrupted("cut".into()))]).boxed();
            }
            Some(Fault::FlipsLastBit) => *content.last_mut().unwrap() ^= 1,
            Some(Fault::Endless) => {
                length = None;
                ending = stream::repeat(Ok(Bytes::from(vec![b' '; 1 << 20]))).boxed();
            }
            Some(Fault::Declares(bytes)) => length = Some(bytes),
            Some(Fault::IgnoresRange) | None => {}
        }
        let chunks: Vec<_> = content.chunks(CHUNK_BYTES).map(Bytes::copy_from_slice).collect();
        let bytes_sent = self.bytes_sent.clone();
        let count = move |chunk: Bytes| {
            bytes_sent.fetch_add(chunk.len(), Relaxed);
            Ok(chunk)
        };
        Ok(Reply { start: span.start, length, body: stream::iter(chunks).map(count).chain(ending).boxed() })
    }

    fn advice_if_denied(&self) -> String {
        "log in".into()
    }
}
