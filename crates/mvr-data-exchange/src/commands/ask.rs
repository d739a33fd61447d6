//! The `ask` command.

use std::collections::BTreeSet;

use mvr_data::{Allow, Notice, Result, request};
use mvr_data_files::{ReadOptions, Reading};
use mvr_data_remote::Location;

use super::search::Ids;
use crate::ask::{Answers, AskOptions, ModelChoice, Searcher, refuse_empty};
use crate::command::{Command, Host};
use crate::derive::embed::Model;

request! {
    /// Questions, and what they are to find.
    pub struct Asked {
        /// The questions. Without any, each line of standard input is one.
        #[option(positional, optional_in_command, value_name = "TEXT", python_help = "A question, or a list of them.")]
        pub texts: Vec<String>,
        /// Find only the objects whose IDs this file lists.
        #[option(value_name = "FILE", python_help = "Find only these objects: their IDs, or a file that lists them.")]
        pub only: Option<Ids>,
        /// What is searched for.
        pub options: AskOptions,
        /// How the file of `only` is read, where its bytes do not say it.
        pub read: ReadOptions,
    }
}

impl Asked {
    /// Moves the IDs of `only` into the options, and returns what reading them has noticed.
    pub fn read_list(&mut self, searcher: &Searcher) -> Result<Vec<Notice>> {
        let reading = Reading::new(&self.read);
        let (ids, notices) = self.only.take().map(|only| only.read(searcher.embedded(), &reading)).transpose()?.unzip();
        reading.refuse_if_unused()?;
        self.options.only = ids;
        searcher.allow().settle(notices.unwrap_or_default())
    }
}

request! {
    /// Ask a question, and get the best objects with their text.
    ///
    /// Each question is encoded with the model and settings that the Embedded package records. Loading that takes
    /// seconds, so ask several questions at once.
    pub struct Ask {
        /// The Raw package, which has the texts: a folder or an address.
        #[option(positional, value_name = "RAW_PKG")]
        pub raw: Location,
        /// The Embedded package that was made from the Raw one, which has the vectors.
        #[option(positional, value_name = "EMBEDDED_PKG")]
        pub embedded: Location,
        /// The questions, and what they are to find.
        pub asked: Asked,
        /// Print a line of JSON for each question, with the whole texts.
        #[option(command_only)]
        pub json: bool,
        /// Which model encodes the questions, and where.
        #[option(heading = "Model")]
        pub model: ModelChoice,
        /// The doubts in spite of which it answers.
        pub allow: Allow,
    }
}

impl Command for Ask {
    const NAME: &str = "ask";
    const EXAMPLES: &[&str] = &[
        r#"mvrdata ask scifact-raw scifact-colbert "Does aspirin prevent cancer?" -k 3"#,
        "mvrdata ask scifact-raw scifact-colbert --recall 0.99 --json < questions.txt",
    ];
    const PYTHON_POSITIONAL: &[&str] = &["k"];
    type Report = Answers;

    fn run(self, host: &Host<'_>) -> Result<Answers> {
        let texts = self.asked.texts.clone();
        let (mut conversation, mut warnings) = self.start(host)?;
        let found = conversation.ask(&texts)?;
        warnings.extend(found.warnings);
        Ok(Answers { warnings, ..found })
    }
}

impl Ask {
    /// Checks the request and loads the model, for questions that may come later. It returns warnings too.
    pub fn start(mut self, host: &Host<'_>) -> Result<(Conversation, Vec<Notice>)> {
        refuse_empty(&self.asked.texts)?;
        let (searcher, mut warnings) = Searcher::new(self.raw, self.embedded, self.allow)?;
        warnings.extend(self.asked.read_list(&searcher)?);
        // A search for nothing shows a wrong option before the model loads, which takes long.
        warnings.extend(searcher.ask(&[], &self.asked.options, |_, _| Ok(()))?.warnings);
        let (model, of_model) = searcher.load_model(&self.model, &*host.model_loader())?;
        warnings.extend(of_model);
        let given = BTreeSet::from_iter(warnings.iter().cloned());
        Ok((Conversation { searcher, model, options: self.asked.options, given }, warnings))
    }
}

/// A loaded model with its packages, which answers one question after another.
pub struct Conversation {
    searcher: Searcher,
    model: Model,
    options: AskOptions,
    /// The warnings that were given at the start, and that each search would repeat.
    given: BTreeSet<Notice>,
}

impl Conversation {
    /// Answers some questions.
    pub fn ask(&mut self, texts: &[String]) -> Result<Answers> {
        let mut found = self.searcher.ask(texts, &self.options, &mut self.model.encode_questions)?;
        found.warnings.retain(|warning| !self.given.contains(warning));
        Ok(found)
    }
}
