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
    /// IDs, in a file or in memory.
    Ids,
    /// A function that embeds objects, or a model's name.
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

/// What a field's `#[option(…)]` says, as in `#[option(short = 'k', positional)]`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Attributes {
    /// The option's name, where that is not the field's.
    pub name: Option<&'static str>,
    /// The option's kind, where that is not its type's.
    pub kind: Option<Kind>,
    /// The option is given by position, and has no flag.
    pub positional: bool,
    /// The flag's name, where that is not the option's.
    pub flag: Option<&'static str>,
    /// The flag's one-letter form.
    pub short: Option<char>,
    /// What the command's help calls the value. Several names are separated by spaces.
    pub value_name: Option<&'static str>,
    /// The heading under which the command's help lists the option, or a group's options.
    pub heading: Option<&'static str>,
    /// What separates several values after one flag: a comma or a space. Without one, the flag is repeated.
    pub separator: Option<char>,
    /// Only the command offers the option, or a group's options.
    pub command_only: bool,
    /// Only Python offers the option.
    pub python_only: bool,
    /// Python's own help, where it takes other values than the command.
    pub python_help: Option<&'static str>,
    /// The command requires the option, though Python does not.
    pub required_flag: bool,
    /// The command can do without the option, though Python cannot.
    pub optional_in_command: bool,
    /// Renames a group's options, for a struct that holds the group twice.
    pub rename: Option<fn(&str) -> String>,
}

/// One option.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Parameter {
    /// The argument's name in Python. The flag has hyphens in place of its underscores.
    pub name: String,
    /// The field's doc comment. It names other options as `` `name` ``, which the command shows as their flags.
    pub help: String,
    /// What each value is.
    pub kind: Kind,
    /// How many values the option takes.
    pub count: Count,
    /// The default, unless that is to have no value.
    pub default: Option<serde_json::Value>,
    /// True if the user must give the option.
    pub is_required: bool,
    /// What the field's declaration says.
    #[serde(skip)]
    pub attributes: Attributes,
}

impl Parameter {
    /// The parameter of a field in `group`, with these lines of doc comment.
    pub fn new(field: &str, doc_lines: &[&str], mut attributes: Attributes, group: &Self) -> Self {
        attributes.heading = attributes.heading.or(group.attributes.heading);
        attributes.command_only |= group.attributes.command_only;
        let name = attributes.name.unwrap_or(field);
        let name = group.attributes.rename.map_or(name.into(), |rename| rename(name));
        let lines: Vec<_> = doc_lines.iter().map(|line| line.trim()).collect();
        Self { name, help: lines.join(" "), attributes, ..Self::default() }
    }

    /// Records the default, for the help.
    pub fn with_default<T: Serialize>(self, value: T) -> Self {
        Self { default: serde_json::to_value(value).ok(), ..self }
    }

    /// The long flag without its hyphens in front. A switch that is on by default has a flag that turns it off.
    pub fn long_flag(&self) -> String {
        let prefix = if self.default == Some(true.into()) { "no-" } else { "" };
        format!("{prefix}{}", self.attributes.flag.unwrap_or(&self.name).replace('_', "-"))
    }

    /// What the command's help calls the value.
    pub fn value_name(&self) -> String {
        self.attributes.value_name.map_or(self.name.to_uppercase(), String::from)
    }

    /// What the command's users call the option, such as `--id-column`, `-k` or `OUT`.
    pub fn in_command(&self) -> String {
        match self.name.len() {
            _ if self.attributes.positional => self.value_name(),
            1 => format!("-{}", self.name),
            _ => format!("--{}", self.long_flag()),
        }
    }

    pub(super) fn is_offered_in(&self, front_end: FrontEnd) -> bool {
        match front_end {
            FrontEnd::Command => !self.attributes.python_only,
            FrontEnd::Python => !self.attributes.command_only,
        }
    }

    /// This parameter as the users of `front_end` see it.
    pub(super) fn seen_from(self, front_end: FrontEnd) -> Self {
        match front_end {
            FrontEnd::Command => {
                let Attributes { required_flag, optional_in_command, .. } = self.attributes;
                Self { is_required: (self.is_required || required_flag) && !optional_in_command, ..self }
            }
            FrontEnd::Python => Self { help: self.attributes.python_help.map_or(self.help, String::from), ..self },
        }
    }
}
