//! A BEIR folder: `corpus.jsonl`, `queries.jsonl` and `qrels/SPLIT.tsv`.

use std::path::{Path, PathBuf};

use mvr_data::internal::errors::InFile;
use mvr_data::{Error, ErrorKind, Result};

use super::collection::import;
use super::{Collection, ImportOptions};
use crate::source::paths::files_in;
use crate::{QrelsFile, Report};

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    [".jsonl", ".jsonl.gz"].iter().map(|ending| folder.join(format!("{name}{ending}"))).find(|path| path.exists())
}

/// Imports a BEIR folder as a Raw package. Each file in `qrels` is the split that it is named after.
pub fn import_beir(folder: impl AsRef<Path>, out: impl AsRef<Path>, options: &ImportOptions) -> Result<Report> {
    let (folder, mut collection, mut warnings) = (folder.as_ref(), Collection::default(), Vec::new());
    folder.read_dir().in_file(folder)?;
    let absent = || Error::new(ErrorKind::NotFound, "is absent; for other layouts use `import collection`");
    collection.corpus.paths = vec![find(folder, "corpus").ok_or_else(absent).in_file(folder.join("corpus.jsonl"))?];
    collection.queries.paths = find(folder, "queries").into_iter().collect();
    if collection.queries.paths.is_empty() {
        warnings.push(format!("{} has no queries.jsonl", folder.display()));
    }
    let qrels = folder.join("qrels");
    if qrels.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
        for (name, path) in files_in(&qrels, &mut warnings)? {
            if ["tsv", "txt", "csv", "json", "jsonl", "parquet"]
                .contains(&crate::source::paths::extension(&path).as_str())
            {
                let is_zipped = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gz"));
                let split = name.rsplit_once('.').filter(|_| is_zipped).map_or(name.as_str(), |(stem, _)| stem);
                collection.qrels.push(QrelsFile { split: Some(split.into()), path });
            } else {
                warnings.push(format!("skipped {}, which is not named like SPLIT.tsv", path.display()));
            }
        }
    } else {
        warnings.push(format!("{} has no qrels/SPLIT.tsv, so there are no judgments", folder.display()));
    }
    import(out.as_ref(), &collection, options, true, warnings)
}
