//! Threads, locks and forks.

mod fork;
mod parallel;

pub use fork::{PerProcess, Process, ProcessBound};
pub(crate) use parallel::on_some_pool;
pub use parallel::{core_count, locked, on_all_cores, on_threads};

pub use crate::cpu::for_each_here;
