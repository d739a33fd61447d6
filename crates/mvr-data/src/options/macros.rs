//! The macros that declare options and requests.

/// Declares a struct whose fields are a command's arguments, and implements [`Options`](crate::options::Options).
///
/// A field is `pub name: Type`, perhaps followed by `= default`. Its doc comment is its help, and `#[option(…)]` sets
/// its [`Attributes`](crate::options::Attributes). A field whose type is another such struct adds all that
/// struct's options. Fields in a `rust_only` block after the struct are offered by no front end.
#[macro_export]
macro_rules! request {
    (@value) => { true };
    (@value $value:expr) => { Some($value) };
    (@attributes $($attribute:ident $(= $value:expr)?),*) => {
        $crate::options::Attributes { $($attribute: $crate::request!(@value $($value)?),)* ..Default::default() }
    };
    (
        $(#[doc = $doc:literal])*
        $(#[derive $derives:tt])?
        $(#[non_exhaustive $($no_tokens:lifetime)?])?
        $visibility:vis struct $name:ident {$(
            $(#[doc = $help:literal])*
            $(#[option($($attribute:ident $(= $value:expr)?),*)])?
            pub $field:ident: $type:ty $(= $default:expr)?,
        )*}
        $(rust_only {$(
            $(#[doc = $rust_doc:literal])*
            $rust_visibility:vis $rust_field:ident: $rust_type:ty = $rust_default:expr,
        )*})?
    ) => {
        $(#[doc = $doc])*
        $(#[derive $derives])?
        $(#[non_exhaustive $($no_tokens)?])?
        $visibility struct $name {
            $($(#[doc = $help])* pub $field: $type,)*
            $($($(#[doc = $rust_doc])* $rust_visibility $rust_field: $rust_type,)*)?
        }

        impl $crate::options::Options for $name {
            const DOC_LINES: &[&str] = &[$($doc),*];
        }

        impl $crate::options::Field for $name {
            fn describe(group: $crate::options::Parameter) -> Vec<$crate::options::Parameter> {
                let mut parameters = Vec::new();
                $(
                    let attributes = $crate::request!(@attributes $($($attribute $(= $value)?),*)?);
                    let field = $crate::options::Parameter::new(stringify!($field), &[$($help),*], attributes, &group)
                        $(.with_default::<$type>($default))?;
                    parameters.extend(<$type as $crate::options::Field>::describe(field));
                )*
                parameters
            }

            fn read(
                group: &$crate::options::Parameter,
                arguments: &mut $crate::options::Arguments,
            ) -> $crate::error::Result<Option<Self>> {
                Ok(Some(Self {
                    $($field: {
                        let attributes = $crate::request!(@attributes $($($attribute $(= $value)?),*)?);
                        let field = $crate::options::Parameter::new(stringify!($field), &[], attributes, group);
                        arguments.read(&field, None$(.or(Some($default)))?)?
                    },)*
                    $($($rust_field: $rust_default,)*)?
                }))
            }
        }
    };
}

/// As [`request!`](crate::request!), for a struct in which no field is required. It also implements [`Default`], and
/// is `#[non_exhaustive]`, so that it can gain fields.
#[macro_export]
macro_rules! options {
    (
        $(#[doc = $doc:literal])*
        $(#[derive $derives:tt])?
        $visibility:vis struct $name:ident $fields:tt
        $(rust_only $rust_fields:tt)?
    ) => {
        $crate::request! {
            $(#[doc = $doc])*
            $(#[derive $derives])?
            #[non_exhaustive]
            $visibility struct $name $fields
            $(rust_only $rust_fields)?
        }
        $crate::options!(@default $name $fields $($rust_fields)?);
    };
    (@default $name:ident $({$($(#$attribute:tt)* $visibility:vis $field:ident: $type:ty $(= $default:expr)?,)*})*) => {
        impl Default for $name {
            fn default() -> Self {
                Self { $($($field: None$(.or(Some($default)))?.unwrap_or_default(),)*)* }
            }
        }
    };
}
