//! Carries Raw objects from the thread that parses and hashes them to one that writes them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};

use mvr_data::internal::checksum::sha256_each;
use mvr_data::internal::format::names::Digest;
use mvr_data::internal::progress;
use mvr_data::internal::text::quoted;
use mvr_data::{DatasetPackage, Error, ErrorKind, NewComponent, Result, RuleCode, TableRole};

use crate::report::Tally;
use crate::source::record::{Origins, Place};

const CHUNK_BYTES: usize = 1 << 20;

/// Objects of one file, laid end to end so that none costs an allocation.
#[derive(Default)]
struct Chunk {
    path: PathBuf,
    names: String,
    bytes: Vec<u8>,
    parts: Vec<Part>,
    digests: Vec<Digest>,
    objects: Vec<Object>,
}

struct Part {
    /// The component's ID, modality and media type, in `names`.
    names: [Range<usize>; 3],
    bytes: Range<usize>,
    file: Option<Box<Path>>,
}

struct Object {
    id: Range<usize>,
    parts_end: usize,
    place: Place,
    /// Set where it is not the chunk's.
    path: Option<Box<Path>>,
}

pub(super) struct ObjectSink {
    chunk: Chunk,
    full: SyncSender<Chunk>,
    /// Chunks come back, since fresh memory costs a page fault for every few objects.
    emptied: Receiver<Chunk>,
    padded_ids: Tally,
}

impl Chunk {
    fn emptied(mut self) -> Self {
        self.names.clear();
        self.bytes.clear();
        self.parts.clear();
        self.objects.clear();
        self
    }

    fn name(&mut self, name: &str) -> Range<usize> {
        self.names.push_str(name);
        self.names.len() - name.len()..self.names.len()
    }
}

impl ObjectSink {
    pub(super) fn component(&mut self, component_id: &str, modality: &str, media_type: &str, bytes: &[u8]) {
        let (names, start) =
            ([component_id, modality, media_type].map(|name| self.chunk.name(name)), self.chunk.bytes.len());
        self.chunk.bytes.extend_from_slice(bytes);
        self.chunk.parts.push(Part { names, bytes: start..start + bytes.len(), file: None });
    }

    pub(super) fn file(&mut self, component_id: &str, path: &Path) {
        let names = [self.chunk.name(component_id), 0..0, 0..0];
        self.chunk.parts.push(Part { names, bytes: 0..0, file: Some(path.into()) });
    }

    /// Makes an object of the components given since the last one.
    pub(super) fn end_object(&mut self, id: &str, path: &Path, place: Place) -> Result<()> {
        if id.trim() != id {
            self.padded_ids.add(id);
        }
        let chunk = &mut self.chunk;
        if chunk.objects.is_empty() {
            chunk.path = path.into();
        }
        let (id, path) = (chunk.name(id), (chunk.path.as_os_str() != path.as_os_str()).then(|| path.into()));
        chunk.objects.push(Object { id, parts_end: chunk.parts.len(), place, path });
        if chunk.bytes.len() + chunk.names.len() >= CHUNK_BYTES { self.send() } else { Ok(()) }
    }

    fn send(&mut self) -> Result<()> {
        let mut chunk = std::mem::replace(&mut self.chunk, self.emptied.try_recv().unwrap_or_default());
        chunk.digests =
            sha256_each(&chunk.parts.iter().map(|part| &chunk.bytes[part.bytes.clone()]).collect::<Vec<_>>());
        self.full.send(chunk).map_err(|_| Error::new(ErrorKind::Io, "the writer has stopped"))
    }
}

/// Writes the objects that `read` gives to a table, and counts them.
pub(super) fn with_sink(
    package: &DatasetPackage,
    role: TableRole,
    warnings: &mut Vec<String>,
    read: impl FnOnce(&mut ObjectSink, &mut Vec<String>) -> Result<()>,
) -> Result<usize> {
    let ((full, chunks), (written, emptied), progress) = (sync_channel(8), channel(), progress::current());
    std::thread::scope(|scope| {
        let writer = std::thread::Builder::new()
            .spawn_scoped(scope, || progress.watch(|| write(package, role, chunks, written)))?;
        let mut sink = ObjectSink { chunk: Chunk::default(), full, emptied, padded_ids: Tally::default() };
        let (read, sent) = (read(&mut sink, warnings), sink.send());
        let padded = sink.padded_ids.describe("ID");
        warnings.extend(padded.map(|ids| format!("{role} has white space around {ids}, and it is part of the ID")));
        drop(sink);
        // The writer's error is about an earlier row, and is why reading stopped.
        let count = writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        read.and(sent).map(|()| count)
    })
}

fn write(package: &DatasetPackage, role: TableRole, chunks: Receiver<Chunk>, written: Sender<Chunk>) -> Result<usize> {
    let (table, mut origins) = (package.table(role), Origins::default());
    for chunk in chunks {
        let (mut components, mut start) = (Vec::new(), 0);
        for object in &chunk.objects {
            let (id, path) = (&chunk.names[object.id.clone()], object.path.as_deref().unwrap_or(&chunk.path));
            components.clear();
            for (part, digest) in chunk.parts[start..object.parts_end].iter().zip(&chunk.digests[start..]) {
                let [name, modality, media_type] = part.names.clone().map(|range| &chunk.names[range]);
                components.push(match &part.file {
                    Some(file) => NewComponent::file(name, file)?,
                    None => NewComponent::hashed(name, media_type, &chunk.bytes[part.bytes.clone()], digest)
                        .with_modality(modality),
                });
            }
            start = object.parts_end;
            if let Err(mut error) = table.append_object(id, &components) {
                if error.code() == Some(RuleCode::IdDuplicate)
                    && let Some(row) = package.written_row(role, id.as_bytes())?
                {
                    error = repeated_id(id, &origins.describe(row));
                }
                return Err(object.place.blame(path, error));
            }
            origins.push(path, object.place);
            progress::advance(1)?;
        }
        let _the_reader_has_ended = written.send(chunk.emptied());
    }
    Ok(origins.len())
}

pub(super) fn repeated_id(id: &str, first_place: &str) -> Error {
    Error::refused(RuleCode::IdDuplicate, format!("the ID {} is already in {first_place}", quoted(id)))
}
