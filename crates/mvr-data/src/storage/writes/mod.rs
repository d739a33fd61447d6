//! Every write, sync, rename and removal. They all pass through one observer, so that tests can fail each in turn.

mod file;
mod rename;
mod step;
mod sync;

pub use file::{NewFile, create_folder, free_bytes, remove_file, remove_folder, write_file};
pub(crate) use file::{create_unique_folder, link, share};
pub use rename::{already_exists, rename, rename_without_replacing};
pub use step::{Step, observe};
pub use sync::{sync, sync_tree};
