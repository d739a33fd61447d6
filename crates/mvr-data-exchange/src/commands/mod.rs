//! Each command's request: its arguments, their help, and the job that it runs.

mod ask;
mod check;
mod compare;
mod derive;
mod embed;
mod eval;
mod import;
mod look;
mod make;
mod search;
mod share;

pub use ask::{Ask, Asked, Conversation};
pub use check::{Checksum, Diff, Validate};
pub use compare::{Compare, NamedRun, name_run_files};
pub use derive::{Convert, Export, Merge, Transform, VectorFunction};
pub use embed::Embed;
pub use eval::Eval;
pub use import::{ImportBeir, ImportCollection, ImportHub, ImportIrDatasets, ImportVectors};
pub use look::{Explain, Explanation, Inspect, Show};
pub use make::{Commit, Init};
pub use search::{Ids, Queries, Scope, Search};
pub use share::{Cache, Index, Pack, Pull, Push, Unpack};
