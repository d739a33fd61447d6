//! What a package stores beside its three tables.
//!
//! A side table lives in `extras/NAME`. Its [`Description`] names the SHA-256 of each shard that it describes, and
//! what it says of one shard is a *part*. A part is current while the package has a shard with that digest, so a
//! changed shard makes only its own part stale: see [`Parts`].
//!
//! To add a side table, define a [`SideTable`] in a file of this folder, and list it in [`ALL`].

pub mod codebook;
mod definition;
pub mod index;
mod parts;
mod registry;
pub mod standalone;
pub mod tokens;

pub use definition::{Files, SideTable};
pub use parts::{Description, Inventory, Parts};
pub use registry::ALL;
