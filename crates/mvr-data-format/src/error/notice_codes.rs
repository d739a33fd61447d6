//! The codes of notes and doubts. `docs/doubts.md` gives each one's cause, and what to do about it.

use strum::{Display, EnumIter, IntoStaticStr};

/// A sign that a job's result is probably not what the user meant. It stops the job, unless it is
/// [allowed](crate::Allow). It displays as its code, such as `queries-missing`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Doubt {
    /// A query has no candidates, or the candidates name an unknown query.
    CandidatesMissing,
    /// The columns of a table of objects can be read in another way.
    ColumnsGuessed,
    /// An export would leave an object without any content.
    ContentLost,
    /// A refresh would seal data that was changed, removed or added.
    DataChanged,
    /// The given encoding would garble a file that is valid UTF-8.
    EncodingUnclear,
    /// The run that stands for the true neighbours has not scored every object.
    ExactReranked,
    /// The exact run has fewer results than the measure's depth.
    ExactTooShallow,
    /// Files that seem to hold many objects became one object each.
    FilesAsObjects,
    /// Some of a table's numbered files are absent.
    FilesMissing,
    /// One list goes with several files, which could be in either of two orders.
    FilesOrder,
    /// Files that do not seem to belong to the corpus would go into it.
    FilesStray,
    /// Files of the publisher's own would be copied whole, though rows are dropped.
    FilesUnchecked,
    /// A list of IDs could mean objects or queries.
    IdsAmbiguous,
    /// The vectors have other IDs than the package whose judgments they take.
    IdsDiffer,
    /// Rows without IDs would be numbered, and judgments matched to those numbers.
    IdsMissing,
    /// IDs have spaces around them, a `.0` or commas, so they will not match.
    IdsMisspelled,
    /// A list of IDs overrules the IDs that the vectors have.
    IdsRenamed,
    /// A list of IDs to drop has some that the package lacks.
    IdsUnknown,
    /// The judgments do not fit the queries or the objects.
    JudgmentsMiss,
    /// The labels are all 0, or look like IDs.
    LabelsImplausible,
    /// A symbolic link leads out of the folder that is imported.
    LinkOutside,
    /// Vectors of different models, settings or transforms would be mixed.
    ModelsDiffer,
    /// Objects without any vector would be left out.
    ObjectsEmpty,
    /// The package lacks most of a run's objects.
    ObjectsMissing,
    /// Padding that is not zeros, or a mask on the wrong side, would leave padding among the vectors.
    PaddingKept,
    /// A finished part of the same name has other content.
    PartDiffers,
    /// Rounding destroys vectors.
    PrecisionLost,
    /// A run lacks queries that it is scored on.
    QueriesMissing,
    /// A file's quotes may be text, or quoting.
    QuotingUnclear,
    /// A run's scores seem to be distances, or its distances scores.
    RankingReversed,
    /// What was skipped as a comment, a header or a stray file may be data.
    RowsSkipped,
    /// A run comes from another package or sample, or from other queries.
    RunUnrelated,
    /// Most queries find themselves first.
    SelfMatches,
    /// Packed signs, or other codes, would be scored as numbers.
    SignsAsNumbers,
    /// The vectors were made from another Raw package than the one that is shown.
    SourceDiffers,
    /// A function moved one table's vectors away from the other's.
    SpaceChanged,
    /// Files of several splits go into one.
    SplitsMixed,
    /// A file that was named, or a sample, has no row.
    TableEmpty,
    /// A collection has instructions or candidates that no package holds.
    TaskDiffers,
    /// Objects would have no text.
    TextMissing,
    /// Integers may be the bits of floats.
    Uint16Unclear,
    /// Vectors are all zeros, as padding is.
    VectorsZero,
}

/// A remark on a result that is right. It displays as its code, such as `slow-path`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumIter)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Note {
    /// NumPy's raw pairs of bytes are read as bfloat16.
    Bfloat16Assumed,
    /// Some candidates are not in the result.
    CandidatesLeftOut,
    /// The package has no checksum, so it cannot be verified.
    ChecksumMissing,
    /// The model was given only one of an object's components.
    ComponentIgnored,
    /// The output's format cannot hold everything.
    ContentLeftOut,
    /// Files that hold no data were skipped.
    FilesSkipped,
    /// A copy has files that do not belong to the package.
    FilesUnlisted,
    /// The Hub has files or a card beside the package that do not fit it.
    HubDiffers,
    /// Rows without IDs are numbered.
    IdsNumbered,
    /// IDs of both an object and a query are taken as the object's.
    IdsShared,
    /// The index is not used.
    IndexStale,
    /// Relevant judgments were dropped with their objects.
    JudgmentsDropped,
    /// Some judgments are kept apart from `ground_truth`.
    JudgmentsSetAside,
    /// Unpacking the archive needs a higher limit.
    LimitNeeded,
    /// A title above a table's header was skipped.
    LinesSkipped,
    /// A refresh has sealed a changed manifest.
    ManifestChanged,
    /// The package lacks a few of a run's objects.
    ObjectsUnknown,
    /// PDFs are stored whole.
    PdfsWhole,
    /// Imported queries are stored as the objects are: rounded, or as signs.
    QueriesConverted,
    /// Some queries are left out, or count as finding nothing.
    QueriesLeftOut,
    /// The repository on the Hub is private.
    RepositoryPrivate,
    /// A repeated row is stored once.
    RowsRepeated,
    /// A sample is larger than was asked for.
    SampleLarger,
    /// The job, or a later one, is slower than it could be.
    SlowPath,
    /// Files that are named for several splits go into one table, as the user asked.
    SplitsJoined,
    /// The collection has no queries, or no judgments.
    TableAbsent,
    /// A few TREC documents have none of the usual tags for text.
    TextAbsent,
    /// Texts are longer than the model's length.
    TextsCut,
    /// The exact run may hide ties.
    TiesHidden,
    /// Only some objects have tokens.
    TokensPartial,
    /// The stored tokens are not used.
    TokensStale,
    /// Damaged saved work was embedded again.
    WorkRedone,
}

/// The code of a [`Notice`](crate::Notice).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Display)]
pub enum NoticeCode {
    /// A remark on a result that is right.
    #[strum(transparent)]
    Note(Note),
    /// A sign that the result is probably not what the user meant.
    #[strum(transparent)]
    Doubt(Doubt),
}

impl From<Note> for NoticeCode {
    fn from(note: Note) -> Self {
        Self::Note(note)
    }
}

impl From<Doubt> for NoticeCode {
    fn from(doubt: Doubt) -> Self {
        Self::Doubt(doubt)
    }
}

impl serde::Serialize for NoticeCode {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    #[test]
    fn the_manual_has_one_row_for_each_code() {
        let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/doubts.md")).unwrap();
        let row = |line: &str| {
            let cells: Vec<_> =
                line.strip_prefix("| `")?.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
            Some(format!("{} {}", cells[0], cells[1]))
        };
        let mut documented: Vec<_> = manual.lines().filter_map(row).collect();
        let doubts = Doubt::iter().map(|code| format!("{code} doubt"));
        let mut codes: Vec<_> = doubts.chain(Note::iter().map(|code| format!("{code} note"))).collect();
        documented.sort();
        codes.sort();
        assert_eq!(documented, codes);
    }
}
