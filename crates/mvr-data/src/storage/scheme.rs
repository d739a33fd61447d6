//! Tells the address of a package on a server from a local path.

use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, InFile, Result};
use crate::spelling;
use crate::text::quoted;

/// The schemes that `mvr-data-remote` reads.
const SCHEMES: [&str; 6] = ["hf", "s3", "gs", "az", "http", "https"];

/// The scheme of an address, in lower case, and what follows its slashes. `None` for a local path.
///
/// Python's `pathlib` makes `hf:/` of `hf://`, so that is an address too. A path that exists is always local.
pub fn split_scheme(location: &Path) -> Option<(&'static str, &str)> {
    let (scheme, rest) = location.to_str()?.trim_start().split_once(":/")?;
    let known = SCHEMES.into_iter().find(|known| known.eq_ignore_ascii_case(scheme))?;
    if location.exists() {
        return None;
    }
    Some((known, rest.strip_prefix('/').unwrap_or(rest)))
}

/// The error for a path that does not exist and looks like an address. It does not repeat what may hold a secret.
pub(super) fn not_local(location: &Path) -> Option<Error> {
    let message = match split_scheme(location) {
        Some((scheme, _)) => {
            format!("this needs a local folder, not an address ({scheme}://…); pull the package first")
        }
        None => {
            let (scheme, _) = location.to_str()?.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))?;
            format!("no address starts with {}; the kinds are {}", quoted(&format!("{scheme}://")), SCHEMES.join(", "))
        }
    };
    Some(Error::new(ErrorKind::NotFound, message))
}

/// The absolute path of something to be written. An address is refused, or it would make a folder called `s3:`.
pub fn absolute_output(given: &Path) -> Result<PathBuf> {
    if let Some((scheme, _)) = split_scheme(given) {
        let advice = format!("write it to a local path, and upload a package with {}", spelling::command("push"));
        return Err(Error::invalid(format!("the output cannot be an address ({scheme}://…); {advice}")));
    }
    std::path::absolute(given).in_file(given)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_a_known_scheme_and_one_or_two_slashes() {
        for address in ["s3://bucket/a", "s3:/bucket/a", "S3://bucket/a"] {
            assert_eq!(split_scheme(Path::new(address)), Some(("s3", "bucket/a")));
        }
        for path in ["s3", "s3:bucket", "./s3://bucket", "/data/hf://x", "run:/1"] {
            assert_eq!(split_scheme(Path::new(path)), None, "{path}");
        }
    }
}
