//! The state of an unfinished package, and shards that the caller cuts.

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::RecordBatch;

use super::WriterOptions;
use super::folder::{OpenShard, ShardFolder};
use super::payloads::PayloadStore;
use super::pending::Pending;
use super::sealer::Sealer;
use crate::error::{Error, ErrorKind, Result};
use crate::format::names::MANIFEST;
use crate::format::rows::row_bytes;
use crate::format::{Manifest, TableRole};
use crate::shard::Compression;
use crate::storage::{PackageFiles, Staging, writes};
use crate::validate::{Findings, Ledger, Span};

pub(crate) struct Writer {
    pub(super) manifest: Manifest,
    pub(super) options: WriterOptions,
    pub(super) tables: [ShardFolder; 3],
    pub(super) pending: [Pending; 3],
    pub(super) appenders: BTreeMap<Ticket, Appender>,
    pub(super) set_aside: (Pending, Option<OpenShard>),
    pub(super) payloads: PayloadStore,
    pub(crate) ledger: Ledger,
    pub(super) sealer: Sealer,
    names_given: u64,
    /// What went wrong on disk. The staged files can no longer be trusted.
    failure: Option<String>,
    /// Last, so that it is removed after every file is closed and every thread has stopped.
    pub(crate) staging: Staging,
}

/// Names an open shard.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Ticket(u64);

pub(super) struct Appender {
    role: TableRole,
    shard: OpenShard,
    /// The rows so far of a shard that joins its table only when it is closed.
    pub(super) provisional: Option<Vec<Span>>,
}

impl Writer {
    pub(crate) fn create(staging: Staging, manifest: Manifest, options: WriterOptions) -> Result<Self> {
        if options.shard_bytes == 0 {
            return Err(Error::invalid("a shard's size must be at least 1 byte"));
        }
        writes::create_folder(staging.path())?;
        writes::write_file(&staging.path().join(MANIFEST), manifest.as_bytes())?;
        let folder =
            |role: TableRole| ShardFolder::new(staging.path(), role.name(), manifest.table_schema(role), options);
        Ok(Self {
            tables: TableRole::all().map(folder),
            pending: Default::default(),
            appenders: BTreeMap::new(),
            set_aside: Default::default(),
            payloads: PayloadStore::new(staging.path(), options),
            ledger: Ledger::default(),
            sealer: Sealer::new(PackageFiles::local(staging.path())?),
            names_given: 0,
            failure: None,
            manifest,
            options,
            staging,
        })
    }

    pub(crate) fn check_usable(&self) -> Result<()> {
        let refusal = |cause| format!("an earlier write failed, so this package cannot be finished: {cause}");
        self.failure.as_ref().map_or(Ok(()), |cause| Err(Error::new(ErrorKind::Io, refusal(cause))))
    }

    /// Runs a step that changes the staged files. If it fails, or panics, every later call is refused.
    pub(super) fn on_disk<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.failure.replace("it was cut short".into());
        let result = step(self);
        self.failure =
            result.as_ref().err().filter(|error| error.kind() != ErrorKind::Cancelled).map(Error::to_string).or(outer);
        result
    }

    pub(crate) fn scratch_path(&mut self) -> PathBuf {
        self.names_given += 1;
        self.staging.scratch(&self.names_given.to_string())
    }

    /// Runs `check`, which enters rows in the ledger, and takes them out again if a rule refuses them.
    pub(super) fn admit(
        &mut self,
        role: TableRole,
        check: impl FnOnce(&mut Self, &mut Findings) -> Result<()>,
    ) -> Result<(Span, Vec<String>)> {
        let (start, mut findings) = (self.ledger.keys(role).next_number(), Findings::default());
        let verdict = check(self, &mut findings).and_then(|()| findings.refuse_errors());
        let span = start..self.ledger.keys(role).next_number();
        if verdict.is_err() {
            self.ledger.remove(role, span.clone());
        }
        verdict.map(|warnings| (span, warnings))
    }

    /// Writes out what the `append_*` calls hold, so that rows stay in the order they were given.
    pub(super) fn settle(&mut self, role: TableRole) -> Result<()> {
        self.flush(role)?;
        self.on_disk(|writer| writer.tables[role.index()].close_filling(&mut writer.sealer))
    }

    pub(super) fn flush(&mut self, role: TableRole) -> Result<()> {
        self.on_disk(|Self { tables, pending, sealer, manifest, .. }| {
            let (table, schema) = (&mut tables[role.index()], manifest.table_schema(role));
            pending[role.index()]
                .drain(&schema, manifest.vector_config(), |batch, bytes| table.fill(batch, bytes, sealer))
        })
    }

    pub(crate) fn open_shard(&mut self, role: TableRole, provisional: bool) -> Result<Ticket> {
        self.settle(role)?;
        let scratch = self.scratch_path();
        let shard = self.on_disk(|writer| {
            let table = &mut writer.tables[role.index()];
            let path = if provisional { scratch } else { table.claim()? };
            table.open_at(path)
        })?;
        let ticket = Ticket(self.names_given);
        self.appenders.insert(ticket, Appender { role, shard, provisional: provisional.then(Vec::new) });
        Ok(ticket)
    }

    /// Checks and writes a batch that has the canonical schema. Gives warnings.
    pub(crate) fn append_batch(&mut self, ticket: Ticket, batch: &RecordBatch) -> Result<Vec<String>> {
        let role = self.appenders.get(&ticket).ok_or_else(|| Error::invalid("the appender is closed"))?.role;
        let (span, warnings) =
            self.admit(role, |Self { ledger, payloads, options, .. }, findings| match options.validate {
                true => ledger.enter_batch(role, batch, |digest| payloads.has(digest), findings),
                false => Ok(()),
            })?;
        // A compressed batch is expanded whole by its readers, so a large one is cut.
        let most = if self.options.compression == Compression::None { usize::MAX } else { 16 << 20 };
        self.on_disk(|writer| {
            let Some(appender) = writer.appenders.get_mut(&ticket) else { return Ok(()) };
            appender.provisional.iter_mut().for_each(|spans| spans.push(span.clone()));
            let (mut start, mut bytes) = (0, 0);
            for end in 1..=batch.num_rows() {
                bytes += row_bytes(batch, end - 1);
                if bytes >= most || end == batch.num_rows() {
                    appender.shard.write(&batch.slice(start, end - start), bytes)?;
                    (start, bytes) = (end, 0);
                }
            }
            Ok(())
        })?;
        Ok(warnings)
    }

    /// Closing twice does nothing.
    pub(crate) fn close_shard(&mut self, ticket: Ticket) -> Result<()> {
        let Some(Appender { role, shard, provisional }) = self.appenders.remove(&ticket) else { return Ok(()) };
        if provisional.is_some() {
            self.settle(role)?;
        }
        self.on_disk(|writer| {
            let home = provisional.map(|_| writer.tables[role.index()].claim()).transpose()?;
            shard.close(home, &mut writer.sealer)
        })
    }

    /// Forgets a provisional shard and its rows.
    pub(crate) fn abandon_shard(&mut self, ticket: Ticket) {
        if let Some(Appender { role, shard, provisional }) = self.appenders.remove(&ticket) {
            provisional.into_iter().flatten().for_each(|span| self.ledger.remove(role, span));
            let _goes_with_the_staging_folder = writes::remove_file(&shard.path);
        }
    }
}
