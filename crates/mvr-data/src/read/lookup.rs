//! Objects by ID.

use arrow_array::RecordBatch;

use super::reader::get_or_build;
use super::{DataReader, ObjectVectors, RawObject, Table};
use crate::error::{Error, ErrorKind, Result, RuleCode};
use crate::format::rows::{object_ids, row_bytes};
use crate::format::{PackageKind, TableRole};
use crate::index::KeyIndex;
use crate::progress;
use crate::text::quoted;

/// `take` starts another batch past this size, far below what 32-bit offsets can hold.
const TAKEN_BATCH_BYTES: usize = 64 << 20;

fn require_object_table(role: TableRole) -> Result<()> {
    if role == TableRole::ground_truth() {
        return Err(Error::new(ErrorKind::WrongType, "ground_truth holds judgments, not objects; use qrels()"));
    }
    Ok(())
}

#[doc(hidden)]
impl DataReader {
    /// Whether a lookup will be quick, because its index is built.
    pub fn is_indexed(&self, role: TableRole) -> bool {
        self.opened_table(role).ids.get().is_some()
    }

    /// A table's IDs, numbered by row. The first call reads them all.
    pub fn id_index(&self, role: TableRole) -> Result<&KeyIndex> {
        require_object_table(role)?;
        get_or_build(&self.opened_table(role).ids, || {
            let rows = self.row_finder(role)?;
            let mut ids = KeyIndex::default();
            // A hint only: a damaged header may claim any count.
            ids.reserve(rows.row_count().min(1 << 24));
            rows.visit_keys(|keys| {
                for id in object_ids(keys).iter().flatten() {
                    if ids.insert(id.as_bytes())?.is_some() {
                        let message = format!("the ID {} occurs twice", quoted(id));
                        return Err(Error::broken(RuleCode::IdDuplicate, message));
                    }
                }
                Ok(())
            })?;
            Ok(ids)
        })
    }

    /// Calls `visit` with each ID in row order, without building an index.
    pub fn visit_ids(&self, role: TableRole, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        require_object_table(role)?;
        for shard in self.shards(role)? {
            let shard = shard?;
            for batch in 0..shard.batch_count() {
                object_ids(&shard.keys(batch)?).iter().flatten().try_for_each(&mut visit)?;
            }
        }
        Ok(())
    }

    pub fn row_of(&self, role: TableRole, id: &str) -> Result<usize> {
        let unknown = || Error::new(ErrorKind::UnknownId, format!("{role} has no object {}", quoted(id)));
        self.id_index(role)?.find(id.as_bytes()).ok_or_else(unknown)
    }

    pub fn require_kind(&self, kind: PackageKind) -> Result<()> {
        let message = match (self.manifest().package_kind(), kind) {
            (PackageKind::Raw, PackageKind::Embedded) => "is a Raw package, which holds no vectors; embed it first",
            (PackageKind::Embedded, PackageKind::Raw) => "is an Embedded package, which holds vectors and no content",
            _ => return Ok(()),
        };
        Err(Error::invalid(message).in_file(self.root_path()))
    }

    pub fn vectors_at(&self, role: TableRole, row: usize) -> Result<ObjectVectors> {
        self.require_kind(PackageKind::Embedded)?;
        require_object_table(role)?;
        let (decoded, position) = self.row_finder(role)?.find(row)?;
        let column = decoded.vectors.as_ref().ok_or_else(|| Error::invalid("the table holds no vectors"))?;
        Ok(ObjectVectors::of(column, position))
    }

    pub fn object_at(&self, role: TableRole, row: usize) -> Result<RawObject> {
        self.require_kind(PackageKind::Raw)?;
        require_object_table(role)?;
        let (decoded, position) = self.row_finder(role)?.find(row)?;
        Ok(RawObject::of(self, &decoded.batch, position))
    }

    pub fn take(&self, role: TableRole, ids: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Table> {
        require_object_table(role)?;
        let rows = self.row_finder(role)?;
        let mut table = Table { schema: self.manifest().table_schema(role), batches: Vec::new() };
        let mut taken: Vec<RecordBatch> = Vec::new();
        let mut bytes = 0;
        let mut ids = ids.into_iter().peekable();
        while let Some(id) = ids.next() {
            progress::check_cancelled()?;
            let (decoded, position) = rows.find(self.row_of(role, id.as_ref())?)?;
            // A copy, since a slice would keep a whole decompressed batch alive.
            let index = arrow_array::UInt64Array::from(vec![position as u64]);
            taken.push(arrow_select::take::take_record_batch(&decoded.batch, &index)?);
            bytes += row_bytes(&decoded.batch, position);
            if bytes >= TAKEN_BATCH_BYTES || ids.peek().is_none() {
                table.batches.push(arrow_select::concat::concat_batches(&table.schema, &std::mem::take(&mut taken))?);
                bytes = 0;
            }
        }
        Ok(table)
    }
}
