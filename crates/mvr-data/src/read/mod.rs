//! Reading a published package.

mod c_stream;
mod demand;
mod layout;
mod lookup;
mod manifest;
mod object;
mod payloads;
mod qrels;
mod reader;
mod row_finder;
mod scanner;
mod selection;
mod source;
mod stored_index;
mod survey;
mod table;
mod tokens;
mod verified;

pub(crate) use layout::list_shards;
pub(crate) use lookup::FoundObject;
pub use manifest::LoadManifest;
pub(crate) use manifest::{missing_manifest, read_manifest};
pub use object::{Component, ObjectVectors, RawObject};
pub(crate) use payloads::pack_rows;
pub use qrels::choose_split;
pub use reader::{DataReader, TableInfo};
pub use scanner::BatchReader;
pub use source::PackageSource;
pub(crate) use stored_index::{invalid_index, other_files_digest, read_description, read_only_batch};
pub(crate) use survey::{Survey, describe_batches};
pub use table::Table;
pub use tokens::TokenReader;
