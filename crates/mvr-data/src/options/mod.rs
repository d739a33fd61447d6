//! Options that are defined once, for Rust, the `mvrdata` command and Python.
//!
//! The [`options!`](crate::options!) macro declares a struct, its defaults and a [`Parameter`] for each field. The
//! command builds its parser and help from the parameters, and Python its signatures and docstrings. Either front end
//! collects the user's values in [`Arguments`], from which the struct is read.
//!
//! ```
//! use mvr_data::options::{Arguments, FrontEnd, Options, Value};
//!
//! mvr_data::options! {
//!     /// How tea is made.
//!     pub struct TeaOptions {
//!         /// How long the leaves steep.
//!         #[option(value_name = "N")]
//!         pub minutes: usize = 3,
//!         /// Add milk.
//!         pub milk: bool,
//!     }
//! }
//!
//! assert_eq!(TeaOptions::parameters(FrontEnd::Command)[0].help, "How long the leaves steep.");
//! let mut arguments = Arguments::new(FrontEnd::Command);
//! arguments.insert("minutes", vec![Value::Text("5".into())]);
//! assert_eq!(TeaOptions::from_arguments(arguments)?.minutes, 5);
//! assert_eq!(TeaOptions::default().minutes, 3);
//! # Ok::<(), mvr_data::Error>(())
//! ```

mod argument;
mod field;
mod macros;
mod parameter;
#[cfg(test)]
mod tests;

pub use argument::{Argument, Value};
pub use field::{Arguments, Field, Options};
pub use parameter::{Attributes, Count, FrontEnd, Kind, Parameter};
