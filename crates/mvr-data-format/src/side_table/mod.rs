//! What a package stores beside its three tables.
//!
//! A side table lives in `extras/NAME`. Its [`Description`] names the SHA-256 of each shard that it describes, and
//! what it says of one shard is a *section*. A section is current while the package has a shard with that digest, so a
//! changed shard makes only its own section stale: see [`Sections`].
//!
//! To add a side table, define a [`SideTable`] in a file of this folder, and list it in [`ALL`].

pub mod codebook;
mod definition;
pub mod index;
mod registry;
mod sections;
pub mod standalone;
pub mod tokens;
pub mod vector_index;

pub use definition::{Files, SideTable};
pub use registry::ALL;
pub use sections::{Description, Inventory, Sections};
