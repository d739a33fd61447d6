//! A user's list of objects or queries to keep or to leave out.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mvr_data::index::KeyIndex;
use mvr_data::text::counted;
use mvr_data::{DataReader, Doubt, Error, Note, Result, TableRole, spelling};
use mvr_data_files::lists::{FirstLine, visit_ids};
use mvr_data_files::{Notes, Reading, Tally};

use crate::QrelsFile;

/// The listed IDs of each table. `None` for a table that the list says nothing of.
#[derive(Default)]
pub(super) struct IdList {
    pub(super) objects: Option<KeyIndex>,
    pub(super) queries: Option<KeyIndex>,
}

/// What becomes of the listed rows.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
enum ListOption {
    KeepIds,
    DropIds,
}

impl ListOption {
    /// Refuses a list that fits the package badly. Rows to drop may be gone already, so for those it is only a doubt.
    fn refuse(self, path: &Path, evidence: &str, doubt: Doubt, consequence: &str, notes: &Notes) -> Result<()> {
        if self == Self::KeepIds {
            return Err(Error::invalid(evidence).in_file(path));
        }
        notes.add_in(path, doubt, format!("{evidence}, so {consequence}"));
        Ok(())
    }
}

/// For each of `ids`, whether any of the packages has it in the table.
fn presence(packages: &[DataReader], role: TableRole, ids: &KeyIndex) -> Result<Vec<bool>> {
    let mut is_present = vec![false; ids.next_number()];
    for package in packages {
        package.visit_ids_cheaply(role, |id| {
            if let Some(number) = ids.find(id.as_bytes()) {
                is_present[number] = true;
            }
            Ok(())
        })?;
    }
    Ok(is_present)
}

/// The list's IDs, with a first line that seemed a header if the package has that ID, and else without it.
fn settle_first_line(mut ids: KeyIndex, first_line: &FirstLine, packages: &[DataReader]) -> Result<KeyIndex> {
    let first = match first_line {
        // A line that is only unlike the others may be a mistyped ID.
        FirstLine::Entry | FirstLine::Unlike => return Ok(ids),
        FirstLine::DefaultName => ids.text(0),
        FirstLine::Header(header) => header,
    };
    let mut is_id = false;
    for (package, role) in packages.iter().cartesian_product(TableRole::OBJECTS) {
        package.visit_ids_cheaply(role, |id| {
            is_id |= id == first;
            Ok(())
        })?;
    }
    match first_line {
        FirstLine::Header(header) if is_id => ids.insert(header.as_bytes()).map(|_| ids),
        FirstLine::DefaultName if !is_id => {
            let mut rest = KeyIndex::default();
            ids.numbers().skip(1).try_for_each(|number| rest.insert(ids.key(number)).map(drop))?;
            Ok(rest)
        }
        _ => Ok(ids),
    }
}

/// Reads `FILE` or `base=FILE`, in which every ID stands for an object.
pub(crate) fn read_object_ids(
    reader: &DataReader,
    argument: &Path,
    reading: &Reading,
    notes: &Notes,
) -> Result<Vec<String>> {
    let (role, path) = role_and_path(argument)?;
    if role == Some(TableRole::query()) {
        return Err(Error::invalid(format!("{} takes a list of objects, not of queries", spelling::option("only"))));
    }
    let ids = read_ids(std::slice::from_ref(reader), TableRole::base(), &path, reading, notes)?;
    Ok(ids.numbers().map(|number| ids.text(number).into()).collect())
}

/// Splits `FILE`, `base=FILE` or `query=FILE`.
fn role_and_path(argument: &Path) -> Result<(Option<TableRole>, PathBuf)> {
    Ok(match QrelsFile::parse(AsRef::<OsStr>::as_ref(argument)) {
        QrelsFile { split: Some(table), path } if table == "base" || table == "query" => (Some(table.parse()?), path),
        _ => (None, argument.to_owned()),
    })
}

fn read_ids(
    packages: &[DataReader],
    role: TableRole,
    path: &Path,
    reading: &Reading,
    notes: &Notes,
) -> Result<KeyIndex> {
    let mut ids = KeyIndex::default();
    let first_line = visit_ids(path, role, false, reading, notes, |_, id| ids.insert(id.as_bytes()).map(drop))?;
    settle_first_line(ids, &first_line, packages)
}

impl IdList {
    /// Reads the list of `keep-ids`. The package must have each of its IDs.
    pub(super) fn read_kept(package: &DataReader, argument: &Path, reading: &Reading, notes: &Notes) -> Result<Self> {
        let mut list = Self::default();
        list.add(std::slice::from_ref(package), argument, ListOption::KeepIds, reading, notes)?;
        Ok(list)
    }

    /// Reads the lists of `drop-ids`. An ID that no package has is a doubt, and so is an empty list.
    pub(super) fn read_dropped(
        packages: &[DataReader],
        arguments: &[PathBuf],
        reading: &Reading,
        notes: &Notes,
    ) -> Result<Self> {
        let mut list = Self::default();
        arguments.iter().try_for_each(|argument| list.add(packages, argument, ListOption::DropIds, reading, notes))?;
        Ok(list)
    }

    /// Adds the IDs of `FILE`, `base=FILE` or `query=FILE`.
    fn add(
        &mut self,
        packages: &[DataReader],
        argument: &Path,
        option: ListOption,
        reading: &Reading,
        notes: &Notes,
    ) -> Result<()> {
        let (named_role, path) = role_and_path(argument)?;
        let ids = read_ids(packages, named_role.unwrap_or(TableRole::base()), &path, reading, notes)?;
        let presence_in = |role| match named_role {
            Some(named) if named != role => Ok(vec![false; ids.next_number()]),
            _ => presence(packages, role, &ids),
        };
        let is_object = presence_in(TableRole::base())?;
        let is_query = presence_in(TableRole::query())?;
        let are_all_objects = !is_object.contains(&false);
        let are_all_queries = !is_query.contains(&false);

        let mut unknown = Tally::default();
        for number in ids.numbers() {
            let table = match (is_object[number], is_query[number]) {
                // In a list of queries, some may have an object's ID by chance.
                (true, _) if are_all_objects || !are_all_queries => &mut self.objects,
                (_, true) => &mut self.queries,
                _ => {
                    unknown.add(ids.text(number));
                    continue;
                }
            };
            table.get_or_insert_default().insert(ids.key(number))?;
        }
        if let Some(ids) = unknown.describe("ID") {
            let evidence = format!("has {ids} that the package lacks");
            option.refuse(
                &path,
                &evidence,
                Doubt::IdsUnknown,
                "a mistyped one would stay in it; correct the list",
                notes,
            )?;
        } else if ids.next_number() == 0 {
            option.refuse(
                &path,
                "is empty",
                Doubt::TableEmpty,
                "nothing would be deleted; check how it was written",
                notes,
            )?;
        }

        let ids_of_both = ids.numbers().filter(|&number| is_object[number] && is_query[number]).count();
        let shared = format!("{} of both an object and a query", counted(ids_of_both, "ID"));
        let [base, query] = ["base=FILE", "query=FILE"].map(|value| spelling::option_with(&option.to_string(), value));
        let cure = format!("{base} or {query} says which is meant");
        match (are_all_objects, are_all_queries) {
            _ if ids_of_both == 0 => {}
            (true, true) => {
                notes.add_in(
                    &path,
                    Doubt::IdsAmbiguous,
                    format!("each of its IDs is both an object's and a query's; {cure}"),
                );
            }
            (false, false) => notes.add_in(&path, Note::IdsShared, format!("{shared}, taken as the object's; {cure}")),
            // The list would be read as one of queries, so an object that the user meant to delete would stay.
            (false, true) if option == ListOption::DropIds => {
                notes.add_in(&path, Doubt::IdsAmbiguous, format!("{shared}, and the rest name only queries; {cure}"));
            }
            // Just one table has every ID, so the list is plainly about that table.
            _ => {}
        }
        Ok(())
    }

    pub(super) fn has(&self, role: TableRole, id: &str) -> bool {
        self.of_table(role).is_some_and(|ids| ids.find(id.as_bytes()).is_some())
    }

    pub(super) fn of_table(&self, role: TableRole) -> Option<&KeyIndex> {
        if role == TableRole::query() { self.queries.as_ref() } else { self.objects.as_ref() }
    }
}
