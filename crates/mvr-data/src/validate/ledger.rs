//! The row rules, and what must be remembered of rows to check the rules between them.

use std::ops::Range;

use arrow_array::RecordBatch;

use super::Findings;
use crate::error::{Result, RuleCode};
use crate::format::TableRole;
use crate::format::media::is_media_type;
use crate::format::names::{Digest, payload_digest, payload_uri};
use crate::format::rows::{ComponentRow, Judgment, VectorColumn, components, judgments, object_ids};
use crate::index::KeyIndex;
use crate::numbers::Matrix;
use crate::progress;
use crate::text::{counted, quoted};

/// The IDs and judgments seen so far. The writer and validation each keep one.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    keys: [KeyIndex; 3],
    /// Payloads that were absent when a row named them, each with that row's number.
    awaited_payloads: Vec<(Digest, TableRole, usize)>,
}

/// Rows that were entered together, and can be taken out again.
pub(crate) type RowRange = Range<usize>;

pub(crate) fn check_vectors(id: &str, vectors: Matrix<'_>, findings: &mut Findings) {
    if vectors.rows() == 0 {
        findings.add(RuleCode::VectorsEmpty, || format!("object {} has no vector", quoted(id)));
    }
    let faults = vectors.value_faults();
    if let Some(row) = faults.first_not_finite {
        let describe = || format!("object {} has NaN or an infinity in vector {row} of {}", quoted(id), vectors.rows());
        findings.add(RuleCode::VectorsNotFinite, describe);
    }
    if faults.zero_vectors > 0 {
        let describe = || format!("object {} has {}", quoted(id), counted(faults.zero_vectors, "all-zero vector"));
        findings.add_many(RuleCode::VectorsZero, faults.zero_vectors, describe);
    }
}

/// The rules for components, apart from their payloads.
pub(crate) fn check_components<'a>(id: &str, parts: impl Iterator<Item = ComponentRow<'a>>, findings: &mut Findings) {
    let mut names = Vec::new();
    for part in parts {
        let mut invalid = |what: &dyn Fn() -> String| {
            let describe = || format!("object {}, component {}: {}", quoted(id), quoted(part.component_id), what());
            findings.add(RuleCode::ComponentInvalid, describe);
        };
        if part.component_id.is_empty() || part.modality.is_empty() {
            invalid(&|| "component_id and modality must not be empty".into());
        }
        if !is_media_type(part.media_type) {
            invalid(&|| format!("{} is not a MIME type, such as image/png", quoted(part.media_type)));
        }
        names.push(part.component_id);
    }
    if names.is_empty() {
        findings.add(RuleCode::ComponentsEmpty, || format!("object {} has no component", quoted(id)));
    }
    names.sort_unstable();
    for pair in names.windows(2).filter(|pair| pair[0] == pair[1]) {
        let describe = || format!("object {} has the component {} twice", quoted(id), quoted(pair[0]));
        findings.add(RuleCode::ComponentDuplicate, describe);
    }
}

fn describe_pair(query_id: &str, object_id: &str) -> String {
    format!("the judgment of object {} for query {}", quoted(object_id), quoted(query_id))
}

impl Ledger {
    pub(crate) fn keys(&self, role: TableRole) -> &KeyIndex {
        &self.keys[role.index()]
    }

    pub(crate) fn remove(&mut self, role: TableRole, rows: RowRange) {
        self.keys[role.index()].remove(rows);
    }

    pub(crate) fn enter_id(&mut self, role: TableRole, id: &str, findings: &mut Findings) -> Result<()> {
        if id.is_empty() {
            findings.add(RuleCode::IdEmpty, || format!("an ID in {role} is empty"));
        }
        if self.keys[role.index()].insert(id.as_bytes())?.is_some() {
            findings.add(RuleCode::IdDuplicate, || format!("the ID {} occurs twice in {role}", quoted(id)));
        }
        Ok(())
    }

    pub(crate) fn enter_judgment(&mut self, judgment: &Judgment<'_>, findings: &mut Findings) -> Result<()> {
        let pair = || describe_pair(judgment.query_id, judgment.object_id);
        if judgment.query_id.is_empty() || judgment.object_id.is_empty() {
            findings.add(RuleCode::IdEmpty, || format!("{} has an empty ID", pair()));
        }
        if judgment.relevance < 0 {
            findings.add(RuleCode::RelevanceNegative, || format!("{} has the label {}", pair(), judgment.relevance));
        }
        if [judgment.split_type, judgment.judgment_source, judgment.pool_id].contains(&"") {
            let describe = || format!("{} has an empty split_type, judgment_source or pool_id", pair());
            findings.add(RuleCode::JudgmentFieldEmpty, describe);
        }
        if self.keys[TableRole::ground_truth().index()].insert(&judgment.key())?.is_some() {
            let split = quoted(judgment.split_type);
            let pool = quoted(judgment.pool_id);
            findings
                .add(RuleCode::JudgmentDuplicate, || format!("{} occurs twice in split {split}, pool {pool}", pair()));
        }
        Ok(())
    }

    /// Checks and enters every row of a batch that has its table's canonical schema.
    pub(crate) fn enter_batch(
        &mut self,
        role: TableRole,
        batch: &RecordBatch,
        has_payload: impl Fn(&Digest) -> bool,
        findings: &mut Findings,
    ) -> Result<()> {
        if role == TableRole::ground_truth() {
            return judgments(batch).try_for_each(|judgment| self.enter_judgment(&judgment, findings));
        }
        let vectors = VectorColumn::if_embedded(batch)?;
        for (row, id) in object_ids(batch).iter().flatten().enumerate() {
            progress::check_cancelled()?;
            self.enter_id(role, id, findings)?;
            if let Some(vectors) = &vectors {
                check_vectors(id, vectors.matrix(row), findings);
                continue;
            }
            check_components(id, components(batch, row), findings);
            for part in components(batch, row) {
                match payload_digest(part.payload_uri) {
                    Some(digest) if has_payload(&digest) => {}
                    Some(digest) => {
                        if let Some(number) = self.keys(role).find(id.as_bytes()) {
                            self.awaited_payloads.push((digest, role, number));
                        }
                    }
                    None => findings.add(RuleCode::PayloadUri, || {
                        let id = quoted(id);
                        let uri = quoted(part.payload_uri);
                        format!("object {id} has the URI {uri}, which is not assets/sha256/<2 hex digits>/<all 64>")
                    }),
                }
            }
        }
        Ok(())
    }

    pub(crate) fn check_payloads(&self, has_payload: impl Fn(&Digest) -> bool, findings: &mut Findings) {
        for &(digest, role, number) in &self.awaited_payloads {
            if !has_payload(&digest) && self.keys(role).holds(number) {
                findings.set_path(&payload_uri(&digest));
                let describe =
                    || format!("a payload of {role} object {} is absent", quoted(self.keys(role).text(number)));
                findings.add(RuleCode::PayloadMissing, describe);
            }
        }
    }

    /// The rules between tables. Nothing is said to be absent from a table that was not `fully_read`.
    pub(crate) fn check_judgments(&self, fully_read: [bool; 3], findings: &mut Findings) -> Result<()> {
        let [base, queries, judged] = &self.keys;
        let [read_all_base, read_all_queries, read_all_judgments] = fully_read;
        let mut has_judgment = vec![false; queries.next_number()];
        findings.set_path(TableRole::ground_truth().name());
        for number in judged.numbers() {
            progress::check_cancelled()?;
            let mut fields = judged.key(number).split(|&byte| byte == Judgment::KEY_SEPARATOR);
            let query = fields.next().unwrap_or_default();
            let object = fields.next().unwrap_or_default();
            let pair = || describe_pair(&String::from_utf8_lossy(query), &String::from_utf8_lossy(object));
            match queries.find(query) {
                Some(row) => has_judgment[row] = true,
                None if read_all_queries => {
                    findings.add(RuleCode::JudgmentUnknownQuery, || pair() + " names an absent query")
                }
                None => {}
            }
            if read_all_base && base.find(object).is_none() {
                findings.add(RuleCode::JudgmentUnknownObject, || pair() + " names an object that is not in base");
            }
        }
        findings.set_path(TableRole::query().name());
        for row in queries.numbers().filter(|&row| read_all_judgments && !has_judgment[row]) {
            findings.add(RuleCode::QueryUnjudged, || format!("query {} has no judgment", quoted(queries.text(row))));
        }
        Ok(())
    }
}
