//! Whether two packages describe one collection.

use super::{Findings, Ledger};
use crate::error::{Result, RuleCode};
use crate::format::TableRole;
use crate::read::DataReader;
use crate::text::quoted;

/// Compares the IDs of one table with the other package's.
pub(super) fn compare_ids(ledger: &Ledger, other: &DataReader, role: TableRole, findings: &mut Findings) -> Result<()> {
    let ours = ledger.keys(role);
    let mut shared = vec![false; ours.next_number()];
    findings.set_path(role.name());
    other.visit_ids(role, |id| {
        match ours.find(id.as_bytes()) {
            Some(row) => shared[row] = true,
            None => findings.add(RuleCode::IdsDiffer, || format!("{} is only in the other package", quoted(id))),
        }
        Ok(())
    })?;
    for row in ours.numbers().filter(|&row| !shared[row]) {
        findings.add(RuleCode::IdsDiffer, || format!("{} is only in this package", quoted(ours.text(row))));
    }
    Ok(())
}
