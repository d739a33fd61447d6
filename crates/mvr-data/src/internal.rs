//! What the other MVR-Data crates share, by purpose. Anything here may change in any release.

/// Arrow data as other libraries make it.
pub mod arrow {
    pub use crate::write::{NestedVectors, flatten, text_column, tokens_of_column};
}

/// Hashing, and the walk over a package's files.
pub mod checksum {
    pub use crate::checksum::{
        FileList, Hasher, Tree, VerifiedFiles, forget_verified_files, hash_files, parse_stored_digest, sha256,
        sha256_each, verify_afresh, verify_each, verify_listed, verify_whole,
    };
}

/// Naming an error's file, and turning panics into errors.
pub mod errors {
    pub use crate::error::{InFile, catch_bugs, guard_decoder, record_panics};
}

/// The format's names and media types, and typed views of its rows.
pub mod format {
    pub use crate::format::{Coding, media, names, rows};
}

/// A compact set of IDs, and the index that a package can store.
pub mod index {
    pub use crate::index::KeyIndex;
    pub use crate::package::add_index;
}

/// Collecting judgments.
pub mod judgments {
    pub use crate::read::{QrelsBuilder, choose_split};
}

/// Bounds on input.
pub mod limits {
    pub use crate::limits::{
        BATCH_BYTES, CACHE_BYTES, DOWNLOAD_BYTES, LINE_BYTES, LIST_BYTES, Limit, MANIFEST_BYTES, UNPACKED_BYTES,
    };
}

/// Vectors as plain numbers.
pub mod numbers {
    pub use crate::numbers::{Number, ValueFaults, convert, length_from, mask_from, mask_size, widen};
    pub use crate::write::PaddingCheck;
}

/// Reporting to the watcher of the current thread.
pub mod progress {
    pub use crate::progress::{advance, begin, check_cancelled, current, end};
}

/// Decoding Arrow IPC data that may be damaged.
pub mod shard {
    pub use crate::shard::{Shard, ipc};
}

/// What `show` and `view` present.
pub mod show {
    pub use crate::inspect::{JudgedObject, ObjectView, PartView, distribution, view_object};
    pub use crate::read::TokenReader;
    pub use crate::validate::describe_other_source;
}

/// Naming options in messages as the front end's users write them.
pub mod spelling {
    pub use crate::spelling::{Spelling, command, either, option, option_with, switch};
}

/// Reading a package from any storage, and writing files safely.
pub mod storage {
    pub use crate::storage::{
        CACHE_VARIABLE, CacheFolder, Claim, ClaimToken, Entry, EntryKind, FileHandle, FileStream, HubBlobs,
        MemoryStorage, Metadata, PackageFiles, Staging, Storage, StreamOpener, absolute_output, map_file, sibling_name,
        split_scheme, writes,
    };
}

/// Users' text, made safe to show.
pub mod text {
    pub use crate::text::{counted, in_columns, listed, markdown, numeric_order, printable, quoted};
}

/// Threads, locks and forks.
pub mod threads {
    pub use crate::fork::{PerProcess, Process, ProcessBound};
    pub use crate::lock::locked;
    pub use crate::parallel::{on_all_cores, on_threads};
}
