//! Arrow IPC files: the one guarded decoder, and the encoder.

mod compression;
mod decode;
mod encode;
pub mod ipc;

pub(crate) use compression::BatchLimit;
pub use compression::Compression;
pub use decode::Shard;
pub(crate) use encode::ShardWriter;
