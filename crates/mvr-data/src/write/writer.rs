//! The state of an unfinished package, and shards that the caller cuts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::RecordBatch;

use super::WriterOptions;
use super::batch_builder::BatchBuilder;
use super::earlier::{KeptShard, SharedFile};
use super::folder::{OpenShard, ShardFolder};
use super::payloads::PayloadStore;
use super::sealer::Sealer;
use super::side_tables::SideFiles;
use super::tokens::TokenStore;
use crate::error::{Error, ErrorKind, Notice, Result, RuleCode};
use crate::format::names::MANIFEST;
use crate::format::rows::{VectorColumn, object_ids, row_bytes};
use crate::format::{Codec, Manifest, Provenance, TableRole};
use crate::numbers::Matrix;
use crate::shard::{BatchLimit, Compression};
use crate::spelling;
use crate::storage::{PackageFiles, Staging, writes};
use crate::validate::{Findings, Ledger, RowRange};

/// An unfinished package. The arrays hold an element for each table, by role.
pub(crate) struct Writer {
    pub(super) manifest: Manifest,
    pub(super) options: WriterOptions,
    pub(super) tables: [ShardFolder; 3],
    pub(super) builders: [BatchBuilder; 3],
    pub(super) tokens: [TokenStore; 3],
    pub(super) side_files: SideFiles,
    pub(super) appenders: BTreeMap<AppenderId, Appender>,
    pub(super) set_aside_rows: BatchBuilder,
    pub(super) set_aside_file: Option<OpenShard>,
    pub(super) payloads: PayloadStore,
    pub(super) batch_limit: BatchLimit,
    pub(crate) ledger: Ledger,
    pub(super) sealer: Sealer,
    pub(super) kept_shards: Vec<KeptShard>,
    pub(super) shared_files: Vec<SharedFile>,
    /// Numbers scratch files and appenders.
    last_number: u64,
    /// What went wrong. The staged files can no longer be trusted.
    failure: Option<String>,
    /// Last, so that it is removed after every file is closed and every thread has stopped.
    pub(crate) staging: Staging,
}

/// Identifies a shard that a caller has opened.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AppenderId(u64);

pub(super) struct Appender {
    role: TableRole,
    shard: OpenShard,
    /// The rows so far of a shard that joins its table only when it is closed.
    pub(super) provisional: Option<Vec<RowRange>>,
}

impl Writer {
    pub(crate) fn create(staging: Staging, manifest: Manifest, options: WriterOptions) -> Result<Self> {
        if options.shard_bytes == 0 {
            return Err(Error::invalid("a shard's size must be at least 1 byte"));
        }
        let batch_limit = BatchLimit::new(options.compression)?;
        writes::create_folder(staging.path())?;
        writes::write_file(&staging.path().join(MANIFEST), manifest.as_bytes())?;
        let folder =
            |role: TableRole| ShardFolder::new(staging.path(), role.name(), manifest.table_schema(role), options);
        Ok(Self {
            tables: TableRole::all().map(folder),
            builders: Default::default(),
            tokens: Default::default(),
            side_files: SideFiles::new(staging.path(), options),
            appenders: BTreeMap::new(),
            set_aside_rows: BatchBuilder::default(),
            set_aside_file: None,
            payloads: PayloadStore::new(staging.path(), options, batch_limit),
            batch_limit,
            ledger: Ledger::default(),
            sealer: Sealer::new(PackageFiles::local(staging.path())?),
            kept_shards: Vec::new(),
            shared_files: Vec::new(),
            last_number: 0,
            failure: None,
            manifest,
            options,
            staging,
        })
    }

    pub(crate) fn record_provenance(&mut self, provenance: &Provenance) -> Result<()> {
        self.manifest = provenance.record_in(&self.manifest)?;
        self.poison_on_failure(|writer| {
            let path = writer.staging.path().join(MANIFEST);
            writes::remove_file(&path)?;
            writes::write_file(&path, writer.manifest.as_bytes())
        })
    }

    pub(crate) fn has_rows(&self) -> bool {
        self.tables.iter().any(|table| table.shards > 0) || self.builders.iter().any(|builder| builder.bytes > 0)
    }

    pub(crate) fn check_usable(&self) -> Result<()> {
        if let Some(cause) = &self.failure {
            let message = format!("an earlier write failed, so this package cannot be finished: {cause}");
            return Err(Error::new(ErrorKind::Io, message));
        }
        Ok(())
    }

    /// Refuses every later call, because the staged rows are not those that the caller was told of.
    pub(crate) fn poison(&mut self, cause: impl ToString) {
        self.failure.get_or_insert_with(|| cause.to_string());
    }

    /// Runs a step that changes the staged files. If it fails, or panics, every later call is refused.
    pub(super) fn poison_on_failure<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        // Set beforehand, so that it stays if the step panics.
        let earlier_failure = self.failure.replace("it was cut short".into());
        let result = step(self);
        self.failure = match &result {
            Err(error) if error.kind() != ErrorKind::Cancelled => Some(error.to_string()),
            _ => earlier_failure,
        };
        result
    }

    pub(crate) fn scratch_path(&mut self) -> PathBuf {
        self.last_number += 1;
        self.staging.scratch(&self.last_number.to_string())
    }

    /// Runs `check`, which enters rows in the ledger, and takes them out again if a rule or a doubt refuses them.
    ///
    /// Returns the numbers of the rows, and warnings.
    pub(super) fn check_rows(
        &mut self,
        role: TableRole,
        check: impl FnOnce(&mut Self, &mut Findings) -> Result<()>,
    ) -> Result<(RowRange, Vec<Notice>)> {
        let start = self.ledger.keys(role).next_number();
        let mut findings = Findings::default();
        let verdict = check(self, &mut findings).and_then(|()| {
            findings.refuse_errors()?;
            self.options.allow.settle(findings.zero_vectors().filter(|_| self.manifest.stores_values(role)))
        });
        let rows = start..self.ledger.keys(role).next_number();
        match verdict {
            Ok(warnings) => Ok((rows, warnings)),
            Err(error) => {
                self.ledger.remove(role, rows);
                Err(error)
            }
        }
    }

    /// Writes the rows that the `append_*` calls hold and closes their shard, so that rows keep their order.
    pub(super) fn flush_and_close(&mut self, role: TableRole) -> Result<()> {
        self.flush(role)?;
        self.poison_on_failure(|writer| {
            writer.tables[role.index()].close_filling(&mut writer.sealer)?;
            writer.flush_tokens(role)
        })
    }

    /// Writes the rows that the `append_*` calls hold as one batch.
    pub(super) fn flush(&mut self, role: TableRole) -> Result<()> {
        self.poison_on_failure(|writer| {
            let Self { tables, builders, sealer, manifest, .. } = writer;
            let table = &mut tables[role.index()];
            let schema = manifest.table_schema(role);
            builders[role.index()]
                .drain(&schema, manifest.stored_shape(role), |batch, bytes| table.fill(batch, bytes, sealer))?;
            writer.flush_tokens(role)
        })
    }

    fn flush_tokens(&mut self, role: TableRole) -> Result<()> {
        self.tokens[role.index()].flush(&self.tables[role.index()], &mut self.side_files, &mut self.sealer)
    }

    /// Stores the codebook of the codec that made a table's codes, if it has one.
    pub(crate) fn store_codebook(&mut self, role: TableRole, codec: &Codec) -> Result<()> {
        let Some(codebook) = codec.codebook() else { return Ok(()) };
        if self.manifest.encoding(role)? != codec.quantized() {
            return Err(Error::invalid(format!("the codebook is not for the encoding that the manifest gives {role}")));
        }
        match self.side_files.codecs.get(&role) {
            Some(earlier) if earlier == codec => Ok(()),
            // Codes for both would be mixed.
            Some(_) => Err(Error::invalid(format!("{role} already has another codebook"))),
            None => self.poison_on_failure(|Self { side_files, sealer, .. }| {
                side_files.codecs.insert(role, codec.clone());
                let mut file = side_files.create_codebook(role, codebook.schema_ref())?;
                file.write(codebook, codebook.get_array_memory_size())?;
                file.close(None, sealer)
            }),
        }
    }

    /// What the table's codes are checked with, if they need a codebook. They cannot come before that does.
    pub(super) fn codec_with_codebook(&self, role: TableRole) -> Result<Option<&Codec>> {
        let codec = self.side_files.codecs.get(&role);
        if codec.is_none() && self.manifest.needs_codebook(role) {
            let cure = format!(
                "copy a table that has it, or write the vectors under a plain manifest and {} them",
                spelling::command("convert")
            );
            let message = format!("the encoding of {role} needs a codebook, but none was given; {cure}");
            return Err(Error::refused(RuleCode::FileMissing, message));
        }
        Ok(codec)
    }

    /// Refuses an object whose codes the table's codebook does not have.
    pub(super) fn check_codes(codec: &Codec, id: &str, codes: Matrix<'_>) -> Result<()> {
        let refusal = |error: Error| Error::refused(RuleCode::ShardCorrupt, error.message()).in_object(id);
        codec.decode(codes, &mut Vec::new()).map(drop).map_err(refusal)
    }

    pub(super) fn check_batch_of_codes(codec: &Codec, batch: &RecordBatch) -> Result<()> {
        let codes = VectorColumn::of(batch)?;
        let mut ids = object_ids(batch).iter().flatten().enumerate();
        ids.try_for_each(|(row, id)| Self::check_codes(codec, id, codes.matrix(row)))
    }

    pub(crate) fn open_shard(&mut self, role: TableRole, provisional: bool) -> Result<AppenderId> {
        self.flush_and_close(role)?;
        let scratch = self.scratch_path();
        let shard = self.poison_on_failure(|writer| {
            let table = &mut writer.tables[role.index()];
            let path = if provisional { scratch } else { table.reserve_next_path()? };
            table.open_at(path)
        })?;
        let appender_id = AppenderId(self.last_number);
        self.appenders.insert(appender_id, Appender { role, shard, provisional: provisional.then(Vec::new) });
        Ok(appender_id)
    }

    /// Checks and writes a batch that has the canonical schema. Returns warnings.
    pub(crate) fn append_batch(&mut self, appender_id: AppenderId, batch: &RecordBatch) -> Result<Vec<Notice>> {
        let role = self.appenders.get(&appender_id).ok_or_else(|| Error::invalid("the appender is closed"))?.role;
        self.batch_limit.check_rows(batch)?;
        if let Some(codec) = self.codec_with_codebook(role)?.filter(|_| self.options.validate) {
            Self::check_batch_of_codes(codec, batch)?;
        }
        let (rows, warnings) = self.check_rows(role, |Self { ledger, payloads, options, .. }, findings| {
            if options.validate {
                ledger.enter_batch(role, batch, |digest| payloads.has(digest), findings)?;
            }
            Ok(())
        })?;
        // A compressed batch is expanded whole by its readers, so a large one is cut.
        let max_batch_bytes =
            if self.options.compression == Compression::None { usize::MAX } else { self.options.batch_bytes() };
        self.poison_on_failure(|writer| {
            let Some(appender) = writer.appenders.get_mut(&appender_id) else { return Ok(()) };
            if let Some(ranges) = &mut appender.provisional {
                ranges.push(rows);
            }
            let mut start = 0;
            let mut bytes = 0;
            for end in 1..=batch.num_rows() {
                bytes += row_bytes(batch, end - 1);
                if bytes >= max_batch_bytes || end == batch.num_rows() {
                    appender.shard.write(&batch.slice(start, end - start), bytes)?;
                    start = end;
                    bytes = 0;
                }
            }
            Ok(())
        })?;
        Ok(warnings)
    }

    /// Closing twice does nothing.
    pub(crate) fn close_shard(&mut self, appender_id: AppenderId) -> Result<()> {
        let Some(Appender { role, shard, provisional }) = self.appenders.remove(&appender_id) else { return Ok(()) };
        if provisional.is_none() {
            return self.poison_on_failure(|writer| shard.close(None, &mut writer.sealer));
        }
        self.flush_and_close(role)?;
        self.poison_on_failure(|writer| {
            let final_path = writer.tables[role.index()].reserve_next_path()?;
            shard.close(Some(final_path), &mut writer.sealer)
        })
    }

    /// Forgets a provisional shard and its rows.
    pub(crate) fn abandon_shard(&mut self, appender_id: AppenderId) {
        if let Some(Appender { role, shard, provisional }) = self.appenders.remove(&appender_id) {
            for rows in provisional.unwrap_or_default() {
                self.ledger.remove(role, rows);
            }
            // If this fails, the file goes with the staging folder.
            let _ = writes::remove_file(&shard.path);
        }
    }
}
