//! Every write, sync, rename and removal. They all pass through one observer, so that tests can fail each in turn.

mod file;
mod folders;
mod rename;
mod step;
mod sync;

pub(crate) use file::link;
pub use file::{NewFile, write_file};
pub(crate) use folders::create_unique_folder;
pub use folders::{create_folder, free_bytes, remove_file, remove_folder};
pub use rename::{already_exists, rename, rename_without_replacing};
pub use step::{Step, observe};
pub use sync::{sync, sync_tree};
