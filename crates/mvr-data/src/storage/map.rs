//! A file as an Arrow buffer.
#![allow(unsafe_code)]

use std::fs::File;
use std::io::Read;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use arrow_buffer::{Buffer, MutableBuffer};
use memmap2::Mmap;

/// Linux allows a process 65,530 maps by default. Past this many, files are read into memory instead.
const MOST_MAPS: usize = 32_000;
static LIVE_MAPS: AtomicUsize = AtomicUsize::new(0);

struct CountedMap(Mmap);

impl Drop for CountedMap {
    fn drop(&mut self) {
        LIVE_MAPS.fetch_sub(1, Relaxed);
    }
}

/// Maps a whole file. The map lives as long as any slice of the buffer, and holds no file descriptor.
pub fn map_file(mut file: &File) -> std::io::Result<Buffer> {
    if LIVE_MAPS.load(Relaxed) >= MOST_MAPS {
        let mut bytes = MutableBuffer::from_len_zeroed(file.metadata()?.len() as usize);
        file.read_exact(&mut bytes)?;
        return Ok(bytes.into());
    }
    // SAFETY: the file must not change while it is mapped. Published packages are immutable, as the docs state.
    let map = Arc::new(CountedMap(unsafe { Mmap::map(file) }?));
    LIVE_MAPS.fetch_add(1, Relaxed);
    let start = NonNull::from(&map.0[..]).cast::<u8>();
    let length = map.0.len();
    // SAFETY: the pointer and length are the map's own, and the buffer owns the map.
    Ok(unsafe { Buffer::from_custom_allocation(start, length, map) })
}
