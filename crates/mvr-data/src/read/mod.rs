//! Reading a published package.
//!
//! A [`DataReader`] holds these components, none of which knows it:
//!
//! | Component | Answers |
//! |---|---|
//! | `ShardLists` | Which shards does a table have, and is one lost or added? |
//! | [`Contents`](crate::format::Contents) | How are the vectors encoded, and which side tables are current? |
//! | `KeyedRows` | In which batch is this row, ID or packed payload? |
//! | [`VectorIndex`] | Which objects have a vector near this centroid? |

mod codebook;
mod demand;
mod keyed_rows;
mod layout;
mod listed;
mod lookup;
mod manifest;
mod object;
mod payloads;
mod qrels;
mod reader;
mod row_finder;
mod scanner;
mod section_cursor;
mod shard_lists;
mod sketches;
mod source;
mod stored_index;
mod survey;
mod take;
mod token_cursors;
mod tokens;
mod vector_index;
mod verified;

pub use codebook::read_codebook_file;
pub(crate) use layout::list_shards;
pub use listed::{ListedRows, ObjectAt};
pub(crate) use lookup::FoundObject;
pub use manifest::LoadManifest;
pub(crate) use manifest::{missing_manifest, read_manifest};
pub use object::{Component, ObjectVectors, RawObject};
pub(crate) use payloads::pack_rows;
pub use qrels::choose_split;
pub(crate) use reader::other_files_digest;
pub use reader::{DataReader, TableInfo};
pub use scanner::{BatchReader, Table};
pub use section_cursor::SectionCursor;
pub use source::PackageSource;
pub(crate) use stored_index::{invalid_index, read_only_batch};
pub(crate) use survey::{Survey, describe_batches, indexed_batches};
pub use tokens::TokenReader;
pub(crate) use vector_index::read_segments;
pub use vector_index::{IndexedShard, VectorIndex};
