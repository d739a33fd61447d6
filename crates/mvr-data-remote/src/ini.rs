//! The files of settings that `aws` and `hf` keep, as Python's `configparser` reads them.
//!
//! A line belongs to the setting above it only if it is indented further. Rust's INI libraries go by any indentation,
//! or by none, and would then miss a profile's endpoint.

use std::collections::BTreeMap;
use std::path::Path;

/// A section's settings, by their names in lower case. A nested one is named as in `s3.endpoint_url`.
pub(crate) type Section = BTreeMap<String, String>;

/// A file's sections by their names. As for those commands, a file that cannot be read has none.
pub(crate) fn read(path: &Path) -> Vec<(String, Section)> {
    parse(&std::fs::read_to_string(path).unwrap_or_default())
}

pub(crate) fn parse(text: &str) -> Vec<(String, Section)> {
    let mut sections: Vec<(String, Section)> = Vec::new();
    // The last setting that was not nested, and its indentation.
    let mut parent: Option<(String, usize)> = None;
    for line in text.trim_start_matches('\u{feff}').lines() {
        let indentation = line.len() - line.trim_start().len();
        let line = line.trim();
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
            sections.push((name.trim().into(), Section::new()));
            parent = None;
        } else if !line.starts_with(['#', ';'])
            && let (Some((name, value)), Some((_, section))) = (line.split_once(['=', ':']), sections.last_mut())
        {
            let mut name = name.trim().to_ascii_lowercase();
            match &parent {
                Some((parent, depth)) if indentation > *depth => name = format!("{parent}.{name}"),
                _ => parent = Some((name.clone(), indentation)),
            }
            section.insert(name, value.trim().into());
        }
    }
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_deeper_indentation_nests_a_setting() {
        let text = "\u{feff}[a b] ; mine\r\n  Region: x\r\n  # url = old\r\n  s3 =\r\n    url = http://c\r\n\r\n  url=d\r\n[e]\n";
        let settings = [("region", "x"), ("s3", ""), ("s3.url", "http://c"), ("url", "d")];
        let section = settings.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        assert_eq!(parse(text), [("a b".into(), section), ("e".into(), Section::new())]);
    }
}
