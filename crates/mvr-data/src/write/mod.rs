//! The writer, which builds a package in a hidden staging folder and publishes it with one rename.
//!
//! # Life cycle
//!
//! 1. **Create** (`writer.rs`). `Writer::create` takes a locked staging folder beside the target, and writes the
//!    manifest into it. Nothing is at the target until the last step.
//! 2. **Append.** Rows come one at a time (`append.rs`), as Arrow batches for a shard that the caller has opened
//!    (`normalise.rs`, `writer.rs`), or as the shards of a finished part (`adopt.rs`) or of an earlier package
//!    (`keep.rs`). Each call first checks its rows and enters their IDs in the ledger. If a rule refuses one, the
//!    call's IDs are taken out again, nothing is written, and the writer stays usable.
//! 3. **Flush.** Single rows collect in a batch builder for each table (`batch_builder.rs`). A full batch goes to the
//!    table's open shard, and a full shard is closed (`folder.rs`). Payloads go to loose files or packs
//!    (`payloads.rs`), and tokens to a file beside each shard (`tokens.rs`, `side_tables.rs`).
//! 4. **Hash in the background** (`sealer.rs`). One thread hashes closed shards and another syncs them, while later
//!    shards are written.
//! 5. **Finish** (`publish.rs`). `Writer::finish` checks the rules between tables, closes every file, and stops the
//!    two threads. It hashes what they did not reach, writes the checksum files, syncs, and renames the folder to the
//!    target.
//!
//! # Failure
//!
//! - After a broken rule, a cancellation or a refused rename, the staged data stays, and `finish` can be called again.
//! - A failed write or sync, or a panic during one, poisons the writer: the staged files cannot be trusted, so every
//!   later call is refused. So does a call that stops with only some of its rows written.
//! - A forked child can neither reach nor drop the writer (`package/state.rs`).
//! - Dropping the writer closes its files, stops its threads and then removes the staging folder. If the process is
//!   killed, the next writer for the same target removes the folder, provided that it can tell (`storage/owner.rs`).

mod adopt;
mod append;
mod batch_builder;
mod component;
mod earlier;
mod folder;
mod index;
mod keep;
mod kept_indexes;
mod normalise;
mod options;
mod padding;
mod payloads;
mod publish;
mod sealer;
mod side_tables;
mod token_columns;
mod tokens;
mod vector_index;
mod vectors;
mod writer;

pub(crate) use component::Content;
pub use component::NewComponent;
pub use earlier::EarlierPackage;
pub(crate) use index::write_table_index;
pub(crate) use normalise::normalise;
pub use normalise::{NestedVectors, flatten, text_column};
pub use options::{JudgmentOptions, WriterOptions};
pub use padding::PaddingCheck;
pub(crate) use payloads::Payload;
pub(crate) use side_tables::write_description;
pub use side_tables::write_side_file;
pub use token_columns::tokens_of_column;
pub(crate) use vector_index::NewVectorIndex;
pub use vectors::Vectors;
pub(crate) use writer::{AppenderId, Writer};
