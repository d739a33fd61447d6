//! Reads the runs of one job, each under the roles that are given for it.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use mvr_data::error::InFile;
use mvr_data::text::quoted;
use mvr_data::{DataReader, Doubt, Error, Notice, Result, spelling};
use mvr_data_files::columnar::Columnar;
use mvr_data_files::pairs::{PairColumns, PairReader};
use mvr_data_files::paths::data_files_in;
use mvr_data_files::roles::{ColumnRole, ColumnRoles, RolesOption};
use mvr_data_files::table::{Format, Table};
use mvr_data_files::{Input, Notes, Reading, Source};
use mvr_data_search::{Run, RunValues};

use super::input::RunInput;
use super::layout::{RunOptions, RunTable};
use super::objects::check_against_package;
use super::order::{RISES_IN_LINES, RISES_IN_LISTS, RowsAsRead, doubt_reversed};
use super::origin::Origin;
use super::rows::{has_own_columns, own_choice, values_of};
use super::trec::{coverage_in_name, search_run_name};
use crate::qrels::is_package;

const OPTION: &str = "run-columns";

/// Reads a run. It gives warnings too.
///
/// It takes TREC's, ColBERT's and MS MARCO's forms, a JSON dictionary, and any table with the usual column names.
/// Without scores, the score is minus the distance or the rank.
pub fn read_run(path: impl AsRef<Path>, options: &RunOptions) -> Result<(Run, Vec<Notice>)> {
    let (run, mut warnings) = RunInput::File(path.as_ref().into()).read("the run", options)?;
    if run.num_rows() == 0 {
        let message = "has no results, as a failed search leaves it; write it again";
        warnings.push(Notice::new(Doubt::TableEmpty, message).in_file(path.as_ref()));
    }
    Ok((run, options.allow.settle(warnings)?))
}

impl RunInput {
    /// Reads a run in any form, and returns warnings too.
    pub fn read(self, name: &str, options: &RunOptions) -> Result<(Run, Vec<Notice>)> {
        let notes = Notes::new(options.allow);
        let reader = RunReader::new(options, 1)?;
        let run = reader.read(self, name, &notes)?;
        reader.finish()?;
        Ok((run, notes.settle()?))
    }

    /// Reads the candidates of a search, and returns warnings too. Only its pairs matter.
    pub fn read_candidates(self, options: RunOptions) -> Result<(Run, Vec<Notice>)> {
        self.read("the run of candidates", &RunOptions { is_unordered: true, ..options })
    }
}

/// Roles, with the run that they are for. Without one they are for every run that they fit.
#[derive(Clone)]
struct RoleGroup {
    run: Option<String>,
    text: String,
    roles: ColumnRoles,
}

/// Parses `query,object,score,b.csv:object,query,distance`, in which a run's name starts the roles of that run.
fn parse_groups(text: &str, is_for_several: bool) -> Result<Vec<RoleGroup>> {
    let is_role = |item: &str| item.split('=').next().is_some_and(|word| word.trim().parse::<ColumnRole>().is_ok());
    let mut groups: Vec<(Option<&str>, Vec<&str>)> = Vec::new();
    for item in text.split(',') {
        match (item.rsplit_once(':').filter(|(_, role)| is_role(role)), groups.last_mut()) {
            (Some((run, role)), _) => groups.push((Some(run.trim()), vec![role])),
            (None, Some((_, items))) => items.push(item),
            (None, None) => groups.push((None, vec![item])),
        }
    }
    let parse = |(run, items): (Option<&str>, Vec<&str>)| {
        let text = items.join(",");
        let mut roles =
            ColumnRoles::parse(&text, OPTION, &[ColumnRole::Rank, ColumnRole::Score, ColumnRole::Distance])?;
        roles.is_shared = is_for_several && run.is_none();
        Ok(RoleGroup { run: run.map(Into::into), text, roles })
    };
    groups.into_iter().map(parse).collect()
}

/// Reads one or several runs under one set of options.
#[derive(Clone)]
pub struct RunReader {
    options: RunOptions,
    groups: Vec<RoleGroup>,
    is_for_several: bool,
    /// The positions of the groups that some run has asked for.
    asked: RefCell<HashSet<usize>>,
    /// Whether any run has had IDs of passages.
    has_met_passages: Cell<bool>,
}

impl RunReader {
    /// A reader of `count` runs.
    pub fn new(options: &RunOptions, count: usize) -> Result<Self> {
        let groups = options.columns.as_deref().map(|text| parse_groups(text, count > 1)).transpose()?;
        let groups = groups.unwrap_or_default();
        if options.passages.as_deref() == Some("") {
            return Err(Error::invalid(format!("{} needs a separator, such as '#'", spelling::option("passages"))));
        }
        Ok(Self {
            options: options.clone(),
            groups,
            is_for_several: count > 1,
            asked: RefCell::default(),
            has_met_passages: Cell::default(),
        })
    }

    /// Reads a run that is scored against a package or shown beside it. Its doubts are not settled.
    pub fn read_named(&self, run: RunInput, name: &str, package: Option<&DataReader>) -> Result<(Run, Vec<Notice>)> {
        let notes = Notes::default();
        let (run, of_package) = self.as_scored(self.read(run, name, &notes)?, package)?;
        notes.extend(of_package);
        Ok((run, notes.into_notices().into_iter().map(|notice| notice.in_file(quoted(name))).collect()))
    }

    /// The run as it is scored: by document, if its results are passages. With it come the signs that it is not of `package`.
    pub(crate) fn as_scored(&self, run: Run, package: Option<&DataReader>) -> Result<(Run, Vec<Notice>)> {
        let check = |run| package.map_or(Ok(Vec::new()), |package| check_against_package(run, package));
        let Some(documents) = self.options.passages.as_deref().and_then(|separator| run.by_document(separator)) else {
            let notices = check(&run)?;
            return Ok((run, notices));
        };
        self.has_met_passages.set(true);
        // The package may hold either the documents or their passages.
        let mut notices = check(&documents)?;
        if !notices.is_empty() && check(&run)?.is_empty() {
            notices.clear();
        }
        Ok((documents, notices))
    }

    /// Reads the run that others are measured against. Its doubts are not settled.
    pub fn read_exact(&self, run: RunInput, package: Option<&DataReader>) -> Result<(Run, Vec<Notice>)> {
        const NAME: &str = "the exact run";
        let notes = Notes::default();
        let run = self.read(run, NAME, &notes)?;
        if let Some(package) = package {
            notes.extend(Origin::doubt_unless_of(&run, package)?.map(|doubt| doubt.in_file(NAME)));
        }
        Ok((self.as_scored(run, None)?.0, notes.into_notices()))
    }

    /// Fails if roles or a separator were given that fit no run. Call it once all are read.
    pub fn finish(&self) -> Result<()> {
        if let Some(separator) = self.options.passages.as_ref().filter(|_| !self.has_met_passages.get()) {
            return Err(Error::unused_option("passages", format!("no result's ID has {}", quoted(separator))));
        }
        let asked = self.asked.borrow();
        for (at, RoleGroup { run, roles, .. }) in self.groups.iter().enumerate() {
            match run {
                Some(run) if !asked.contains(&at) => {
                    return Err(Error::unused_option(OPTION, format!("no run is called {}", quoted(run))));
                }
                None if self.groups.len() == 1 && asked.contains(&at) && roles.is_shared && !roles.was_used.get() => {
                    return Err(Error::unused_option(OPTION, "it fits the columns of no run"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads a run, which is called `name` unless it is a file. Among several, one that `search` wrote needs no roles.
    pub(crate) fn read(&self, run: RunInput, name: &str, notes: &Notes) -> Result<Run> {
        let place = run.place(name);
        let is_file = matches!(run, RunInput::File(_));
        let (inputs, first) = match run {
            RunInput::Table(table) => (vec![Input::file(name)], Source::Columnar(Columnar::from_table(table, name))),
            RunInput::File(path) => {
                let inputs = parts_of(&path, notes)?;
                let first = self.open(&inputs[0])?;
                (inputs, first)
            }
        };
        let is_searched = match &first {
            Source::Text(text) => search_run_name(text.first_line()).is_some(),
            // In memory, any dictionary of scores has the first three columns too.
            Source::Columnar(table) => has_own_columns(table, if is_file { 3 } else { 4 }),
            _ => false,
        };
        let is_own = |group: &RoleGroup| group.run.as_ref().is_some_and(|run| run == name || place.ends_with(run));
        let for_all = self.groups.iter().position(|group| group.run.is_none() && !(is_searched && self.is_for_several));
        let group = self.groups.iter().position(is_own).or(for_all);
        self.asked.borrow_mut().extend(group);
        let others = self.groups.iter().filter(|group| !is_own(group));
        let kind = RunTable {
            roles: group.map(|at| &self.groups[at].roles),
            option: self
                .option_for(others, if place.ends_with(name) || !is_file { name.into() } else { place.clone() }),
            options: &self.options,
        };
        let rest = inputs[1..].iter().map(|input| self.open(input));
        read_parts([Ok(first)].into_iter().chain(rest).zip(&inputs), &kind, &place, notes)
    }

    /// The option as advice for one run spells it. Among several, it keeps the `others`' roles and names the run.
    fn option_for<'g>(&self, others: impl Iterator<Item = &'g RoleGroup>, run: PathBuf) -> RolesOption {
        let spelled =
            |group: &RoleGroup| format!("{}{},", group.run.iter().map(|run| format!("{run}:")).join(""), group.text);
        let prefix = format!("{}{}:", others.map(spelled).join(""), run.display());
        RolesOption { name: OPTION, prefix: if self.is_for_several { prefix } else { String::new() } }
    }

    /// Opens a file. One that `search` wrote is UTF-8, whatever encoding is given for the others.
    fn open(&self, input: &Input) -> Result<Source> {
        // A pipe can be opened only once.
        match input.path.is_file().then(|| input.open(&Reading::default())) {
            Some(Ok(Source::Text(text))) if search_run_name(text.first_line()).is_some() => Ok(Source::Text(text)),
            Some(Ok(Source::Columnar(table))) => Ok(Source::Columnar(table)),
            _ => input.open(&self.options.reading),
        }
    }
}

/// The file itself, or the files in the folder. There is at least one.
fn parts_of(path: &Path, notes: &Notes) -> Result<Vec<Input>> {
    if is_package(path) {
        let order = spelling::either("a package goes before the run", "give a package as the judgments");
        return Err(Error::invalid(format!("is a package, but must be a run; {order}")).in_file(path));
    }
    if !path.is_dir() {
        return Ok(vec![Input::file(path)]);
    }
    Ok(data_files_in(path, notes)?.iter().map(|file| Input::in_folder(path, &file.path)).collect())
}

/// Reads the parts of the run at `place`, and checks its order.
fn read_parts<'i>(
    parts: impl Iterator<Item = (Result<Source>, &'i Input)>,
    kind: &RunTable<'_>,
    place: &Path,
    notes: &Notes,
) -> Result<Run> {
    let mut rows = RowsAsRead::default();
    let mut pairs = PairReader::new(kind, notes);
    let (mut coverage, mut schema, mut own) = (None, None, None);
    let (mut rises_needed, mut lacks_names) = (RISES_IN_LISTS, false);
    for (source, input) in parts {
        let source = source?;
        match &source {
            Source::Text(text) => coverage = search_run_name(text.first_line()).and_then(coverage_in_name),
            Source::Columnar(table) if kind.roles.is_none() && has_own_columns(table, 3) => {
                schema = Some(table.schema())
            }
            _ => {}
        }
        let table = Table::open(source, input, kind, notes)?;
        lacks_names = table.lacks_header() || matches!(table.format, Format::JsonDictionary(_));
        let by_columns = match &table.format {
            Format::Columnar(table) if kind.roles.is_none() => own_choice(table, kind.option()),
            Format::Delimited(..) => {
                rises_needed = RISES_IN_LINES;
                None
            }
            _ => None,
        };
        match table {
            Table { format: Format::Columnar(table), .. } if by_columns.is_some() => {
                own = by_columns;
                rows.add_own_columns(table).in_file(&input.path)?;
            }
            table => pairs.visit(table, |pair| rows.add_pair(pair, kind.options.is_unordered))?,
        }
    }
    if let Some(choice) = pairs.choice().or(own.as_ref()).filter(|_| !kind.options.is_unordered) {
        let is_believed = choice.is_given && kind.roles.is_some_and(|roles| !roles.is_shared);
        let unnamed_ranks = (lacks_names && !choice.is_given).then(|| rows.doubt_unnamed_ranks(choice)).flatten();
        let doubt = unnamed_ranks.or_else(|| doubt_reversed(&rows, choice, (!is_believed).then_some(rises_needed)));
        notes.extend(doubt.map(|doubt| doubt.in_file(place)));
    }
    let mut run = rows.results.finish()?;
    run.coverage = coverage;
    run.values = pairs.choice().map_or(RunValues::Scores, values_of);
    Ok(if let Some(schema) = schema { run.with_metadata_of(&schema) } else { run })
}
