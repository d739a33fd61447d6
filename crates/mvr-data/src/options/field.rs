//! How a struct's fields are described, and read from a user's values.

use std::collections::{HashMap, HashSet};

use super::argument::{Argument, Value};
use super::parameter::{Attributes, Count, FrontEnd, Parameter};
use crate::error::{Allow, Doubt, Error, ErrorKind, Result};
use crate::spelling;

/// The values that a user gave, by their parameters' names.
pub struct Arguments {
    front_end: FrontEnd,
    values: HashMap<String, Vec<Value>>,
}

impl Arguments {
    /// No values yet.
    pub fn new(front_end: FrontEnd) -> Self {
        Self { front_end, values: HashMap::new() }
    }

    /// Adds a parameter's values. A parameter that has none added takes its default.
    pub fn insert(&mut self, name: &str, values: Vec<Value>) {
        self.values.insert(name.into(), values);
    }

    /// Reads a field. If the user did not give it, `default` does.
    pub fn read<T: Field>(&mut self, field: &Parameter, default: Option<T>) -> Result<T> {
        let missing = || Error::invalid(format!("{} is required", spelling::option(&field.name)));
        T::read(field, self)?.or(default).or_else(T::absent).ok_or_else(missing)
    }

    fn take<T: Argument>(&mut self, field: &Parameter) -> Result<Option<Vec<T>>> {
        let values = field.is_offered_in(self.front_end).then(|| self.values.remove(&field.name)).flatten();
        let parsed = values.map(|values| values.into_iter().map(Value::into_argument).collect::<Result<_>>());
        parsed.transpose().map_err(|error| error.within(spelling::either(field.in_command(), field.name.clone())))
    }
}

/// A type that a field can have: one option, or a group of them.
pub trait Field: Sized {
    /// The field's parameters, given what its declaration says.
    fn describe(field: Parameter) -> Vec<Parameter>;

    /// Reads the field, if the user gave it.
    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>>;

    /// The value of a field that is not given and declares no default. Without one, the field is required.
    fn absent() -> Option<Self> {
        None
    }
}

/// A struct that [`options!`](crate::options!) or [`request!`](crate::request!) has declared.
pub trait Options: Field {
    /// The lines of the struct's doc comment.
    const DOC_LINES: &[&str];

    /// The parameters that `front_end` offers, with those of all groups, in the order of the fields.
    ///
    /// A field hides any later one of its name, so a struct can define one of a group's options in its own way.
    fn parameters(front_end: FrontEnd) -> Vec<Parameter> {
        let offered = Self::describe(Parameter::default()).into_iter().filter(|field| field.is_offered_in(front_end));
        let mut names = HashSet::new();
        offered.filter(|field| names.insert(field.name.clone())).map(|field| field.seen_from(front_end)).collect()
    }

    /// Reads the struct from a user's values.
    fn from_arguments(mut arguments: Arguments) -> Result<Self> {
        arguments.read(&Parameter::default(), None)
    }
}

fn describe_as<T: Argument>(field: Parameter, count: Count, is_required: bool) -> Vec<Parameter> {
    vec![Parameter { kind: field.attributes.kind.unwrap_or(T::KIND), count, is_required, ..field }]
}

impl<T: Argument> Field for T {
    fn describe(field: Parameter) -> Vec<Parameter> {
        let is_required = field.default.is_none() && Self::absent().is_none();
        describe_as::<T>(field, Count::One, is_required)
    }

    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>> {
        Ok(arguments.take(field)?.and_then(|mut values| values.pop()))
    }

    fn absent() -> Option<Self> {
        T::when_absent()
    }
}

impl<T: Argument> Field for Option<T> {
    fn describe(field: Parameter) -> Vec<Parameter> {
        describe_as::<T>(field, Count::One, false)
    }

    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>> {
        Ok(T::read(field, arguments)?.map(Some))
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Argument> Field for Option<(T, T)> {
    fn describe(field: Parameter) -> Vec<Parameter> {
        describe_as::<T>(field, Count::Pair, false)
    }

    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>> {
        let Some(values) = arguments.take::<T>(field)? else { return Ok(None) };
        let not_two =
            |_| Error::new(ErrorKind::WrongType, format!("{} takes two values", spelling::option(&field.name)));
        Ok(Some(Some(<[T; 2]>::try_from(values).map_err(not_two)?.into())))
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl<T: Argument> Field for Vec<T> {
    fn describe(field: Parameter) -> Vec<Parameter> {
        let is_required = field.attributes.positional;
        describe_as::<T>(field, Count::Many, is_required)
    }

    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>> {
        arguments.take(field)
    }

    fn absent() -> Option<Self> {
        Some(Self::new())
    }
}

/// Every command spells and explains this option alike.
impl Field for Allow {
    fn describe(mut field: Parameter) -> Vec<Parameter> {
        field.help = "Go on in spite of the doubts with these codes. A doubt's message ends with its code.".into();
        field.attributes =
            Attributes { value_name: Some("CODE"), separator: Some(','), heading: Some("Doubts"), ..field.attributes };
        Vec::<Doubt>::describe(field)
    }

    fn read(field: &Parameter, arguments: &mut Arguments) -> Result<Option<Self>> {
        Ok(arguments.take::<Doubt>(field)?.map(Self::from_iter))
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}
