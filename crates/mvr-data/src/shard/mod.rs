//! Arrow IPC files: the one guarded decoder, and the encoder.

mod batch_limit;
mod compression;
mod decode;
mod encode;
pub mod ipc;

pub(crate) use batch_limit::BatchLimit;
pub use compression::Compression;
pub use decode::Shard;
pub(crate) use encode::ShardWriter;
