//! Threads, locks and forks.

mod fork;
mod lock;
mod parallel;

pub use fork::{PerProcess, Process, ProcessBound};
pub use lock::locked;
pub use parallel::{on_all_cores, on_threads};
