//! A module for each command: its arguments and its display.

mod cache;
mod checksum;
mod commit;
mod compare;
mod completions;
mod convert;
mod diff;
mod embed;
mod eval;
mod explain;
mod export;
mod import_beir;
mod import_collection;
mod import_hub;
mod import_ir_datasets;
mod import_vectors;
mod index;
mod init;
mod inspect;
mod merge;
mod overview;
mod pack;
mod pull;
mod push;
mod search;
mod show;
mod unpack;
mod validate;
mod view;

use clap::{Parser, Subcommand};
use mvr_data::Result;

use crate::outcome::Outcome;
use crate::python::PythonLibraries;

/// Package, verify, share, search and score multi-vector retrieval data
#[derive(Parser)]
#[command(
    name = "mvrdata",
    bin_name = "mvrdata",
    version,
    max_term_width = 120,
    help_template = overview::template(),
    after_help = "\
A Raw package holds a collection's texts, pictures or sound. An Embedded package
holds their vectors. Both hold objects (the documents), queries and judgments
(qrels). `mvrdata COMMAND --help` explains a command.

Examples:
  mvrdata import beir scifact/ scifact-raw
  mvrdata embed scifact-raw scifact-colbert --model colbert-ir/colbertv2.0
  mvrdata search scifact-colbert -o exact.trec
  mvrdata eval scifact-colbert exact.trec --split test
  mvrdata push scifact-colbert hf://datasets/lab/scifact-colbert

Exit codes:
  0   Done
  1   A package is damaged or invalid, or diff found a difference
  2   Bad arguments, bad input, a doubt, or an error of the system
  70  A bug in mvrdata"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Init),
    /// Make a package from your files, or from a published collection
    #[command(subcommand)]
    Import(Box<Import>),
    Inspect(inspect::Inspect),
    Show(show::Show),
    Validate(validate::Validate),
    Checksum(checksum::Checksum),
    Diff(diff::Diff),
    Embed(embed::Embed),
    Search(search::Search),
    Explain(explain::Explain),
    Eval(eval::Eval),
    Compare(compare::Compare),
    View(view::View),
    Export(export::Export),
    Convert(convert::Convert),
    Merge(merge::Merge),
    Commit(commit::Commit),
    Pack(pack::Pack),
    Unpack(unpack::Unpack),
    Index(index::Index),
    Push(push::Push),
    Pull(pull::Pull),
    Cache(cache::Cache),
    Completions(completions::Completions),
}

#[derive(Subcommand)]
enum Import {
    Beir(import_beir::ImportBeir),
    Collection(import_collection::ImportCollection),
    Vectors(import_vectors::ImportVectors),
    Hub(import_hub::ImportHub),
    IrDatasets(import_ir_datasets::ImportIrDatasets),
}

impl Cli {
    pub(crate) fn execute(self, python: PythonLibraries<'_>) -> Result<Outcome> {
        match self.command {
            Command::Init(command) => command.run(),
            Command::Import(import) => match *import {
                Import::Beir(command) => command.run(),
                Import::Collection(command) => command.run(python),
                Import::Vectors(command) => command.run(),
                Import::Hub(command) => command.run(),
                Import::IrDatasets(command) => command.run(python),
            },
            Command::Inspect(command) => command.run(),
            Command::Show(command) => command.run(),
            Command::Validate(command) => command.run(),
            Command::Checksum(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Explain(command) => command.run(),
            Command::Embed(command) => command.run(python),
            Command::Search(command) => command.run(python),
            Command::Eval(command) => command.run(),
            Command::Compare(command) => command.run(),
            Command::View(command) => command.run(),
            Command::Export(command) => command.run(),
            Command::Convert(command) => command.run(),
            Command::Merge(command) => command.run(),
            Command::Commit(command) => command.run(),
            Command::Pack(command) => command.run(),
            Command::Unpack(command) => command.run(),
            Command::Index(command) => command.run(),
            Command::Push(command) => command.run(),
            Command::Pull(command) => command.run(),
            Command::Cache(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}
