//! Files of relevance judgments.

mod columns;
mod dictionary;
mod distinct;
mod text;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use distinct::Distinct;
use mvr_data::internal::errors::InFile;
use mvr_data::internal::format::rows::Judgment;
use mvr_data::internal::judgments::{QrelsBuilder, choose_split};
use mvr_data::internal::text::counted;
use mvr_data::{PackageSource, Qrels, Result};

use crate::source::Source;
use crate::source::record::Place;
use columns::Rows;

/// Takes each judgment of a file. Its errors get the row's place.
pub(crate) type VisitJudgment<'v> = &'v mut dyn FnMut(Place, Judgment<'_>) -> Result<()>;

/// A file of judgments: TREC, BEIR, LoTTE, Parquet, or a JSON dictionary.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct QrelsFile {
    /// The split of its rows. By default that is in the file's own column, or else `test`.
    pub split: Option<String>,
    /// The file.
    pub path: PathBuf,
}

impl QrelsFile {
    /// Reads `FILE` or `SPLIT=FILE`. A path that exists, such as `split=dev/qrels.parquet`, is a path.
    pub fn parse(argument: impl AsRef<OsStr>) -> Self {
        let (path, bytes) = (Path::new(argument.as_ref()), argument.as_ref().as_bytes());
        let named = bytes.iter().position(|&byte| byte == b'=').filter(|_| !path.exists()).and_then(|at| {
            let split =
                std::str::from_utf8(&bytes[..at]).ok().filter(|split| !split.is_empty() && !split.contains('/'));
            Some(Self { split: Some(split?.into()), path: OsStr::from_bytes(&bytes[at + 1..]).into() })
        });
        named.unwrap_or_else(|| Self { split: None, path: path.into() })
    }

    pub(crate) fn visit(&self, warnings: &mut Vec<String>, visit: VisitJudgment<'_>) -> Result<()> {
        let (mut count, mut any_label) = (0u64, false);
        let mut counting = |place: Place, judgment: Judgment<'_>| {
            count += 1;
            any_label |= judgment.relevance != 0;
            visit(place, judgment)
        };
        let mut rows = Rows::new(self.split.as_deref(), &mut counting);
        match Source::open(&self.path)? {
            Source::Text(mut lines) => text::visit(&mut lines, &mut rows, warnings)?,
            Source::Columnar(mut table) => table.visit_rows(&mut |place, fields| rows.take(place, fields))?,
            other => return Err(other.unfit(&self.path, "judgments as text, JSON or Parquet")),
        }
        let path = self.path.display();
        if count == 0 {
            warnings.push(format!("{path} holds no judgment"));
        } else if !any_label {
            let all = counted(count, "judgment");
            warnings
                .push(format!("{path}: the labels of all {all} are 0, so the columns are probably not what they seem"));
        }
        Ok(())
    }
}

/// The judgments of a package, with those set aside, or of a file; and any warnings.
///
/// `split` may be left out if there is only one. Of a pair's labels in several pools, the highest counts.
pub fn read_qrels(path: impl AsRef<Path>, split: Option<&str>) -> Result<(Qrels, Vec<String>)> {
    let (path, mut warnings) = (path.as_ref(), Vec::new());
    if path.is_dir() {
        return Ok((path.to_reader()?.qrels(split)?, warnings));
    }
    let (mut distinct, mut splits, mut qrels) = (Distinct::default(), BTreeSet::new(), QrelsBuilder::default());
    QrelsFile { split: None, path: path.into() }.visit(&mut warnings, &mut |place, judgment| {
        if !splits.contains(judgment.split_type) {
            splits.insert(judgment.split_type.to_owned());
        }
        if distinct.is_new(path, place, &judgment)? && split.is_none_or(|split| split == judgment.split_type) {
            qrels.add(&judgment);
        }
        Ok(())
    })?;
    choose_split(&splits, split).in_file(path)?;
    warnings.extend(distinct.warning());
    Ok((qrels.0, warnings))
}
