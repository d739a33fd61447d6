//! Carries Raw objects from the thread that parses and hashes them to one that writes them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, channel};

use mvr_data::checksum::sha256_each;
use mvr_data::format::names::Digest;
use mvr_data::text::quoted;
use mvr_data::{DatasetPackage, NewComponent, Result, RuleCode, TableRole, progress};
use mvr_data_files::paths::{refuse_pointer, refuse_pointer_file};
use mvr_data_files::record::{Origins, Place};

use super::sink::ObjectSink;
use crate::import::checks::repeated_id;
use crate::pipeline::{SendItem, pipeline};

const CHUNK_BYTES: usize = 1 << 20;

/// Objects laid end to end, so that none costs an allocation.
#[derive(Default)]
struct Chunk {
    /// The file that the first object is from.
    path: PathBuf,
    names: String,
    bytes: Vec<u8>,
    components: Vec<ChunkComponent>,
    digests: Vec<Digest>,
    objects: Vec<ChunkObject>,
}

struct ChunkComponent {
    /// The component's ID, modality and media type, in [`Chunk::names`].
    names: [Range<usize>; 3],
    bytes: Range<usize>,
    /// The component's file, if its bytes have not been read.
    file: Option<Box<Path>>,
}

struct ChunkObject {
    id: Range<usize>,
    components_end: usize,
    place: Place,
    /// The object's file, if it differs from the chunk's.
    path: Option<Box<Path>>,
}

impl Chunk {
    fn clear(&mut self) {
        self.names.clear();
        self.bytes.clear();
        self.components.clear();
        self.objects.clear();
    }

    fn push_name(&mut self, name: &str) -> Range<usize> {
        self.names.push_str(name);
        self.names.len() - name.len()..self.names.len()
    }

    fn component(&self, number: usize) -> Result<NewComponent<'_>> {
        let component = &self.components[number];
        let [id, modality, media_type] = component.names.clone().map(|range| &self.names[range]);
        if let Some(file) = &component.file {
            return Ok(NewComponent::file_with_start(id, file, &refuse_pointer_file(file)?));
        }
        let bytes = &self.bytes[component.bytes.clone()];
        // A table that was made in a clone may hold the pointers of its media.
        if modality != "text" {
            refuse_pointer(bytes).map_err(|error| error.within(format!("the component {}", quoted(id))))?;
        }
        Ok(NewComponent::hashed(id, media_type, bytes, &self.digests[number]).with_modality(modality))
    }
}

struct ChunkSink<'a> {
    chunk: Chunk,
    send_full: SendItem<'a, Chunk>,
    /// Written chunks come back to be reused, since fresh memory costs a page fault for every few objects.
    written_chunks: Receiver<Chunk>,
}

impl ChunkSink<'_> {
    fn send(&mut self) -> Result<()> {
        let mut chunk = std::mem::replace(&mut self.chunk, self.written_chunks.try_recv().unwrap_or_default());
        let payloads: Vec<_> = chunk.components.iter().map(|component| &chunk.bytes[component.bytes.clone()]).collect();
        chunk.digests = sha256_each(&payloads);
        (self.send_full)(chunk)
    }
}

impl ObjectSink for ChunkSink<'_> {
    fn add_bytes(&mut self, component_id: &str, modality: &str, media_type: &str, bytes: &[u8]) {
        let names = [component_id, modality, media_type].map(|name| self.chunk.push_name(name));
        let start = self.chunk.bytes.len();
        self.chunk.bytes.extend_from_slice(bytes);
        self.chunk.components.push(ChunkComponent { names, bytes: start..start + bytes.len(), file: None });
    }

    fn add_file(&mut self, component_id: &str, path: &Path) -> Result<()> {
        let names = [self.chunk.push_name(component_id), 0..0, 0..0];
        self.chunk.components.push(ChunkComponent { names, bytes: 0..0, file: Some(path.into()) });
        Ok(())
    }

    fn end_object(&mut self, id: &str, path: &Path, place: Place) -> Result<()> {
        let chunk = &mut self.chunk;
        if chunk.objects.is_empty() {
            chunk.path = path.into();
        }
        let id = chunk.push_name(id);
        let own_path = (chunk.path.as_os_str() != path.as_os_str()).then(|| path.into());
        chunk.objects.push(ChunkObject { id, components_end: chunk.components.len(), place, path: own_path });
        if chunk.bytes.len() + chunk.names.len() >= CHUNK_BYTES { self.send() } else { Ok(()) }
    }
}

/// Writes the objects that `read` produces to the table `role`, on a second thread.
pub(super) fn write_objects(
    package: &DatasetPackage,
    role: TableRole,
    read: impl FnOnce(&mut dyn ObjectSink) -> Result<()>,
) -> Result<()> {
    let (give_back, written_chunks) = channel();
    let produce = |send_full: SendItem<'_, Chunk>| {
        let mut sink = ChunkSink { chunk: Chunk::default(), send_full, written_chunks };
        let was_read = read(&mut sink);
        was_read.and(sink.send())
    };
    let mut origins = Origins::default();
    pipeline(produce, |mut chunk| {
        write_chunk(package, role, &chunk, &mut origins)?;
        chunk.clear();
        // This fails only if the reader has ended.
        let _ = give_back.send(chunk);
        Ok(())
    })
}

fn write_chunk(package: &DatasetPackage, role: TableRole, chunk: &Chunk, origins: &mut Origins) -> Result<()> {
    let table = package.table(role);
    let mut components = Vec::new();
    let mut start = 0;
    for object in &chunk.objects {
        let id = &chunk.names[object.id.clone()];
        let path = object.path.as_deref().unwrap_or(&chunk.path);
        components.clear();
        for number in start..object.components_end {
            components.push(chunk.component(number).map_err(|error| object.place.blame(path, error))?);
        }
        start = object.components_end;
        if let Err(mut error) = table.append_object(id, &components) {
            if error.code() == Some(RuleCode::IdDuplicate)
                && let Some(row) = package.written_row(role, id.as_bytes())?
            {
                error = repeated_id(id, &origins.describe(row));
            }
            return Err(object.place.blame(path, error));
        }
        origins.push(path, object.place);
    }
    progress::advance(chunk.objects.len() as u64)
}
