//! What a package holds.

use std::sync::Arc;

use once_cell::race::OnceBox;

use crate::error::{Error, Result};
use crate::side_table::{self, Files, Inventory, Sections, SideTable};
use crate::{Manifest, PackageKind, TableEncoding, TableRole, inferred};

/// What a package holds: each table's encoding, its side tables, and the features that a reader needs.
///
/// A side table's description is read when it is first asked for, so a job pays only for those that it uses.
#[derive(Debug)]
pub struct Contents {
    manifest: Manifest,
    inventory: Arc<dyn Inventory>,
    /// In the order of [`side_table::ALL`].
    side_tables: Vec<OnceBox<Sections>>,
}

impl Contents {
    /// The contents of the package that has this manifest and these files.
    pub fn new(manifest: Manifest, inventory: Arc<dyn Inventory>) -> Self {
        Self { manifest, inventory, side_tables: side_table::ALL.iter().map(|_| OnceBox::new()).collect() }
    }

    /// The package's manifest.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The features that a reader must know. See [`Manifest::requires`].
    pub fn requires(&self) -> Vec<&str> {
        self.manifest.requires()
    }

    /// How a table stores its vectors, if it has any. See [`Manifest::encoding`].
    pub fn encoding(&self, role: TableRole) -> Result<Option<&TableEncoding>> {
        self.manifest.encoding(role)
    }

    /// Whether the package has one of the side tables in [`side_table::ALL`], and for which shards it is current.
    pub fn side_table(&self, table: &SideTable) -> Result<&Sections> {
        let position = side_table::ALL.iter().position(|known| known.name == table.name);
        let position = position.ok_or_else(|| Error::invalid(format!("unknown side table {}", table.name)))?;
        let read = || match table.files {
            Files::Standalone(path) => inferred::has_standalone(path, &*self.inventory).map(Sections::without_shards),
            Files::PerShard { .. } if self.manifest.package_kind() == PackageKind::Raw => Ok(Sections::default()),
            _ => Sections::read(table, &*self.inventory),
        };
        self.side_tables[position].get_or_try_init(|| read().map(Box::new))
    }
}
