//! What a front end must know of one option.

use serde::Serialize;

/// A way to call the library that has users of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FrontEnd {
    /// The `mvrdata` command.
    Command,
    /// The Python package.
    Python,
}

/// What a value is. The command takes each kind as text, and Python as the objects that are usual there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Kind {
    /// On or off.
    Switch,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// Any text, or one of a few names.
    #[default]
    Text,
    /// A local path.
    Path,
    /// The type of a vector's values.
    Dtype,
    /// A table's role.
    TableRole,
    /// The role of each column in a file.
    ColumnRoles,
    /// A number for each label that is a word.
    Labels,
    /// A processor or a GPU, as PyTorch names it.
    Device,
    /// A JSON object.
    Settings,
    /// A package, which the job opens.
    Package,
    /// A package, which the front end opens.
    OpenedPackage,
    /// A file of judgments, perhaps with its split.
    QrelsFile,
    /// Judgments, from a package, a file or memory.
    Judgments,
    /// A run, in a file or in memory.
    Run,
    /// A run, perhaps with its name.
    NamedRun,
    /// A package with queries, or the queries' vectors.
    Queries,
    /// A function that embeds objects.
    Encoder,
    /// A function that changes an object's vectors.
    VectorFunction,
}

/// How many values an option takes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub enum Count {
    /// One.
    #[default]
    One,
    /// Two.
    Pair,
    /// Any number.
    Many,
}

/// One option. Each method that takes `self` is an attribute of the macro, as in `#[option(short = 'k', positional)]`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Parameter {
    /// The argument's name in Python. The flag has hyphens in place of its underscores.
    pub name: String,
    /// The field's doc comment. It names other options as `` `name` ``, which the command shows as their flags.
    pub help: String,
    /// What each value is.
    pub kind: Kind,
    /// How many values it takes.
    pub count: Count,
    /// Its default, unless that is to have no value.
    pub default: Option<serde_json::Value>,
    /// True if the user must give it.
    pub is_required: bool,
    /// True if it is given by position, and has no flag.
    pub is_positional: bool,
    /// The flag's name, where that is not the argument's.
    pub flag: Option<&'static str>,
    /// The flag's one-letter form.
    pub short: Option<char>,
    /// What the command's help calls the value. Several names are separated by spaces.
    pub value_name: Option<&'static str>,
    /// The heading under which the command's help lists it.
    pub heading: Option<&'static str>,
    /// What separates several values after one flag: a comma or a space. Without one, the flag is repeated.
    pub separator: Option<char>,
    #[serde(skip)]
    only: Option<FrontEnd>,
    #[serde(skip)]
    python_help: Option<&'static str>,
    #[serde(skip)]
    is_required_flag: bool,
    #[serde(skip)]
    rename: Option<fn(&str) -> String>,
}

impl Parameter {
    /// The parameter of a field with this name and these lines of doc comment.
    pub fn new(name: &str, doc_lines: &[&str]) -> Self {
        let lines: Vec<_> = doc_lines.iter().map(|line| line.trim()).collect();
        Self { name: name.into(), help: lines.join(" "), ..Self::default() }
    }

    /// Gives the option another name than the field's.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Gives it another kind than its type's.
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// Records the default, for the help.
    pub fn default_value<T: Serialize>(self, value: T) -> Self {
        Self { default: serde_json::to_value(value).ok(), ..self }
    }

    /// Sets [`Self::is_positional`].
    pub fn positional(self) -> Self {
        Self { is_positional: true, ..self }
    }

    /// Names the flag.
    pub fn flag(self, flag: &'static str) -> Self {
        Self { flag: Some(flag), ..self }
    }

    /// Gives the flag a one-letter form.
    pub fn short(self, letter: char) -> Self {
        Self { short: Some(letter), ..self }
    }

    /// Names the value in the command's help.
    pub fn value_name(self, name: &'static str) -> Self {
        Self { value_name: Some(name), ..self }
    }

    /// Lists the option, or a group's options, under a heading.
    pub fn heading(self, heading: &'static str) -> Self {
        Self { heading: Some(heading), ..self }
    }

    /// Lets one flag take several values.
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Offers the option, or a group's options, in the command alone.
    pub fn command_only(self) -> Self {
        Self { only: Some(FrontEnd::Command), ..self }
    }

    /// Offers the option in Python alone.
    pub fn python_only(self) -> Self {
        Self { only: Some(FrontEnd::Python), ..self }
    }

    /// Gives Python its own help, where it takes other values than the command.
    pub fn python_help(self, help: &'static str) -> Self {
        Self { python_help: Some(help), ..self }
    }

    /// Makes the command require an option that Python does not.
    pub fn required_flag(self) -> Self {
        Self { is_required_flag: true, ..self }
    }

    /// Renames a group's options, for a struct that holds the group twice.
    pub fn rename(self, rename: fn(&str) -> String) -> Self {
        Self { rename: Some(rename), ..self }
    }

    /// This parameter as a field of `group`.
    pub fn within(self, group: &Self) -> Self {
        let name = group.rename.map(|rename| rename(&self.name)).unwrap_or(self.name);
        Self { name, heading: self.heading.or(group.heading), only: self.only.or(group.only), ..self }
    }

    /// The long flag without its hyphens in front. A switch that is on by default has a flag that turns it off.
    pub fn long_flag(&self) -> String {
        let prefix = if self.default == Some(true.into()) { "no-" } else { "" };
        format!("{prefix}{}", self.flag.unwrap_or(&self.name).replace('_', "-"))
    }

    /// What the command's users call the option, such as `--id-column`, `-k` or `OUT`.
    pub fn in_command(&self) -> String {
        match self.name.len() {
            _ if self.is_positional => self.value_name.map_or(self.name.to_uppercase(), String::from),
            1 => format!("-{}", self.name),
            _ => format!("--{}", self.long_flag()),
        }
    }

    pub(super) fn is_offered_in(&self, front_end: FrontEnd) -> bool {
        self.only.is_none_or(|only| only == front_end)
    }

    /// This parameter as the users of `front_end` see it.
    pub(super) fn seen_from(self, front_end: FrontEnd) -> Self {
        match front_end {
            FrontEnd::Command => Self { is_required: self.is_required || self.is_required_flag, ..self },
            FrontEnd::Python => Self { help: self.python_help.map_or(self.help, String::from), ..self },
        }
    }
}
