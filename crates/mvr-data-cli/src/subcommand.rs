//! A command's definition as a parser with its help, and the parsed line as its request.

use std::ffi::OsString;

use clap::builder::ValueParser;
use clap::{Arg, ArgAction, ArgMatches, ValueHint};
use mvr_data::options::{Arguments, Attributes, Count, FrontEnd, Kind, Parameter, Value};
use mvr_data::{PackageSource, Result};
use mvr_data_exchange::{Command, Host};
use mvr_data_remote::Location;

use crate::outcome::Outcome;

type Run = dyn Fn(&ArgMatches, &Host<'_>) -> Result<Outcome>;

/// One command, ready to be parsed and run.
pub(crate) struct Subcommand {
    /// The words after `mvrdata`.
    pub(crate) name: &'static str,
    pub(crate) parser: clap::Command,
    pub(crate) run: Box<Run>,
}

impl Subcommand {
    /// `display` runs the request, and turns its report into text.
    pub(crate) fn new<C: Command + 'static>(display: fn(C, &Host<'_>) -> Result<Outcome>) -> Self {
        let parameters = C::offered(FrontEnd::Command);
        let mut paragraphs: Vec<_> = C::paragraphs().iter().map(|text| with_flags(text, &parameters)).collect();
        let about = paragraphs.remove(0);
        paragraphs.push(format!("Examples:\n  {}", C::EXAMPLES.join("\n  ")));
        let parser = clap::Command::new(C::NAME.rsplit(' ').next().unwrap_or_default())
            .about(about.trim_end_matches('.').to_owned())
            .args(parameters.iter().map(|parameter| to_arg(parameter, &parameters)))
            .after_help(paragraphs.join("\n\n"));
        let run = move |matches: &ArgMatches, host: &Host<'_>| {
            display(C::from_arguments(arguments(&parameters, matches)?)?, host)
        };
        Self { name: C::NAME, parser, run: Box::new(run) }
    }
}

/// Help text without its backticks, in which the names of options have become their flags.
fn with_flags(text: &str, parameters: &[Parameter]) -> String {
    let flag_of = |name| parameters.iter().find(|parameter| parameter.name == name).map(Parameter::in_command);
    let pieces = text.split('`').zip([false, true].into_iter().cycle());
    pieces.map(|(piece, is_quoted)| is_quoted.then(|| flag_of(piece)).flatten().unwrap_or(piece.into())).collect()
}

fn help(parameter: &Parameter, parameters: &[Parameter]) -> String {
    let help = with_flags(&parameter.help, parameters);
    let Attributes { positional, separator, .. } = parameter.attributes;
    match &parameter.default {
        Some(serde_json::Value::Bool(true)) => format!("Do not {}{}", help[..1].to_lowercase(), &help[1..]),
        Some(serde_json::Value::String(default)) => format!("{help} [default: {default}]"),
        Some(default) => format!("{help} [default: {default}]"),
        None if parameter.count == Count::Many && !positional && separator != Some(' ') => {
            format!("{help} [may be repeated]")
        }
        None => help,
    }
}

fn to_arg(parameter: &Parameter, parameters: &[Parameter]) -> Arg {
    let Parameter { name, kind, count, .. } = parameter;
    let Attributes { positional, separator, heading, short, .. } = parameter.attributes;
    let arg = Arg::new(name)
        .help(help(parameter, parameters))
        .help_heading(heading)
        .required(parameter.is_required)
        .short(short);
    let arg = if positional || name.len() == 1 { arg } else { arg.long(parameter.long_flag()) };
    if *kind == Kind::Switch {
        return arg.action(ArgAction::SetTrue);
    }

    let value_names: Vec<_> = parameter.value_name().split(' ').map(String::from).collect();
    let arg = match count {
        Count::One => arg,
        Count::Pair => arg.num_args(2),
        Count::Many if value_names.len() > 1 => arg.action(ArgAction::Append).num_args(1..=value_names.len()),
        Count::Many if positional || separator == Some(' ') => arg.action(ArgAction::Append).num_args(1..),
        Count::Many => arg.action(ArgAction::Append).value_delimiter(separator),
    };
    let is_path = matches!(kind, Kind::Path | Kind::QrelsFile | Kind::Run | Kind::NamedRun | Kind::Judgments)
        || matches!(kind, Kind::Package | Kind::OpenedPackage | Kind::Queries | Kind::Ids);
    arg.value_names(value_names)
        // An empty path is refused: it is usually a shell variable that was never set.
        .value_parser(if is_path { ValueParser::path_buf() } else { ValueParser::os_string() })
        .value_hint(if is_path { ValueHint::AnyPath } else { ValueHint::Other })
        .allow_negative_numbers(!is_path)
        .allow_hyphen_values(matches!(kind, Kind::ColumnRoles | Kind::Labels))
}

fn arguments(parameters: &[Parameter], matches: &ArgMatches) -> Result<Arguments> {
    let mut arguments = Arguments::new(FrontEnd::Command);
    for Parameter { name, kind, default, .. } in parameters {
        if *kind == Kind::Switch {
            if matches.get_flag(name) {
                arguments.insert(name, vec![Value::object(*default != Some(true.into()))]);
            }
        } else if let Some(texts) = matches.get_raw(name) {
            let to_value = |text: OsString| match kind {
                Kind::OpenedPackage => Location::Named(text.into()).to_reader().map(Value::object),
                _ => Ok(Value::Text(text)),
            };
            arguments.insert(name, texts.map(OsString::from).map(to_value).collect::<Result<_>>()?);
        }
    }
    Ok(arguments)
}
