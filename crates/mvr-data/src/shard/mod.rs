//! Arrow IPC files: the memory map, the one guarded decoder and the encoder.

mod decode;
mod encode;
mod map;

pub use decode::{Shard, expanded_size};
pub(crate) use encode::ShardWriter;
pub use map::map_file;
