//! Where a package is on a server.

use std::fmt::{self, Display};
use std::path::Path;

use mvr_data::format::names::{Digest, is_relative, parse_digest};
use mvr_data::storage::split_scheme;
use mvr_data::{Error, Result};
use percent_encoding::percent_decode_str;
use url::Url;

const HUB_FORM: &str = "an address on the Hub is hf://datasets/OWNER/NAME[@REVISION][/FOLDER]";

/// A parsed address. It holds no secret, so it may be shown and pickled. It displays without its pin.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Address {
    pub(crate) place: Place,
    /// The digest that the package must have.
    pub(crate) pin: Option<Digest>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Place {
    Hub(HubFolder),
    Bucket(BucketFolder),
    Web(Url),
}

/// A folder of a dataset repository.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct HubFolder {
    /// `OWNER/NAME`.
    pub(crate) repository: String,
    /// A branch, a tag or a commit.
    pub(crate) revision: Option<String>,
    /// The folder's path, which is empty for the repository's root.
    pub(crate) folder: String,
}

/// A prefix in a cloud's bucket.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct BucketFolder {
    /// `s3`, `gs` or `az`.
    pub(crate) scheme: &'static str,
    pub(crate) bucket: String,
    /// The prefix, which is empty for the bucket's root.
    pub(crate) prefix: String,
}

/// `path` within `folder`, which may be empty.
pub(crate) fn joined(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.to_owned() } else { format!("{folder}/{path}") }
}

pub(crate) fn is_commit(revision: &str) -> bool {
    revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_plain_name(name: &str) -> bool {
    is_relative(name) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

fn is_folder_name(folder: &str) -> bool {
    folder.is_empty() || (is_relative(folder) && !folder.contains('?'))
}

impl Address {
    /// Parses an address, or returns `None` for a local path. An error does not repeat the text, which may hold a
    /// secret.
    pub(crate) fn parse(location: &Path) -> Result<Option<Self>> {
        let Some((scheme, text)) = split_scheme(location) else { return Ok(None) };
        let (text, pin) = match text.trim_end().split_once('#') {
            Some((text, fragment)) => (text, Some(parse_pin(fragment)?)),
            None => (text.trim_end(), None),
        };
        let text = text.trim_end_matches('/');
        let place = match scheme {
            "hf" => Place::Hub(HubFolder::parse(text.strip_prefix("datasets/").unwrap_or_default())?),
            "http" | "https" => Place::Web(parse_url(scheme, text)?),
            _ => Place::Bucket(BucketFolder::parse(scheme, text)?),
        };
        Ok(Some(Self { place, pin }))
    }

    /// This address, pinned to the package with this digest.
    pub(crate) fn pinned_to(&self, digest: &Digest) -> String {
        format!("{self}#sha256={}", hex::encode(digest))
    }

    /// How a message names a file of the package.
    pub(crate) fn file_name(&self, path: &str) -> String {
        format!("{self}/{path}")
    }
}

fn parse_pin(fragment: &str) -> Result<Digest> {
    let digits = fragment.strip_prefix("sha256=").unwrap_or_default().to_ascii_lowercase();
    let advice =
        "an address can end in #sha256= and all 64 hex digits of a package digest, and in nothing else after #";
    parse_digest(digits.as_bytes()).ok_or_else(|| Error::invalid(advice))
}

fn parse_url(scheme: &str, text: &str) -> Result<Url> {
    let url = Url::parse(&format!("{scheme}://{text}"));
    let url = url.map_err(|cause| Error::invalid(format!("the address is not a URL: {cause}")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(Error::invalid(
            "an address cannot hold a user, a password or a query, since it is shown and saved",
        ));
    }
    let is_hub = matches!(url.host_str(), Some("huggingface.co" | "hf.co"));
    if is_hub && !url.path().contains("/resolve/") {
        return Err(Error::invalid(format!("this is a page of the Hub's website; {HUB_FORM}")));
    }
    Ok(url)
}

impl HubFolder {
    /// Reads `OWNER/NAME[@REVISION][/FOLDER]`.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let malformed = || Error::invalid(HUB_FORM);
        let (owner, rest) = text.split_once('/').ok_or_else(malformed)?;
        let (name, rest) = rest.split_at(rest.find(['@', '/']).unwrap_or(rest.len()));
        let (revision, folder) = match rest.strip_prefix('@') {
            Some(rest) => {
                // Such as refs/pr/3. A slash in any other revision is written %2F.
                let inner_slashes = if rest.starts_with("refs/") { 2 } else { 0 };
                let end = rest.match_indices('/').nth(inner_slashes).map_or(rest.len(), |(end, _)| end);
                (Some(percent_decode_str(&rest[..end]).decode_utf8_lossy().into_owned()), &rest[end..])
            }
            None => (None, rest),
        };
        let folder = folder.strip_prefix('/').unwrap_or(folder);
        let is_well_formed = is_plain_name(owner)
            && is_plain_name(name)
            && revision.as_deref().is_none_or(is_relative)
            && is_folder_name(folder);
        if !is_well_formed {
            return Err(malformed());
        }
        Ok(Self { repository: format!("{owner}/{name}"), revision, folder: folder.into() })
    }

    pub(crate) fn revision(&self) -> &str {
        self.revision.as_deref().unwrap_or("main")
    }

    pub(crate) fn at(&self, revision: &str) -> Self {
        Self { revision: Some(revision.into()), ..self.clone() }
    }
}

impl BucketFolder {
    fn parse(scheme: &'static str, text: &str) -> Result<Self> {
        let (bucket, prefix) = text.split_once('/').unwrap_or((text, ""));
        if !is_plain_name(bucket) || !is_folder_name(prefix) {
            let message =
                format!("the address must be {scheme}://BUCKET/PREFIX; credentials come from the environment");
            return Err(Error::invalid(message));
        }
        Ok(Self { scheme, bucket: bucket.into(), prefix: prefix.into() })
    }
}

fn write_folder(f: &mut fmt::Formatter<'_>, folder: &str) -> fmt::Result {
    if folder.is_empty() { Ok(()) } else { write!(f, "/{folder}") }
}

impl Display for HubFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hf://datasets/{}", self.repository)?;
        if let Some(revision) = &self.revision {
            write!(f, "@{}", revision.replace('%', "%25").replace('/', "%2F").replace('#', "%23"))?;
        }
        write_folder(f, &self.folder)
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Hub(folder) => folder.fmt(f),
            Place::Bucket(BucketFolder { scheme, bucket, prefix }) => {
                write!(f, "{scheme}://{bucket}")?;
                write_folder(f, prefix)
            }
            Place::Web(url) => f.write_str(url.as_str().trim_end_matches('/')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Address> {
        Address::parse(Path::new(text)).map(Option::unwrap)
    }

    #[test]
    fn an_address_reads_back_from_its_display() {
        let cases = [
            ("hf://datasets/lab/toy/", "hf://datasets/lab/toy"),
            ("hf:/datasets/lab/toy@v1.0/deep/er", "hf://datasets/lab/toy@v1.0/deep/er"),
            ("hf://datasets/lab/toy@refs/pr/3/deep", "hf://datasets/lab/toy@refs%2Fpr%2F3/deep"),
            ("hf://datasets/lab/toy/a@b", "hf://datasets/lab/toy/a@b"),
            ("S3://bucket", "s3://bucket"),
            ("az://container/a b/c\n", "az://container/a b/c"),
            ("http://Host:8000/a b/", "http://host:8000/a%20b"),
        ];
        for (typed, shown) in cases {
            let address = parse(typed).unwrap();
            assert_eq!(address.to_string(), shown);
            assert_eq!(parse(&address.pinned_to(&[7; 32])).unwrap(), Address { pin: Some([7; 32]), ..address });
        }
    }

    #[test]
    fn a_revision_ends_where_the_folder_starts() {
        let folder = HubFolder::parse("lab/toy@refs/convert/parquet/a/b").unwrap();
        assert_eq!([folder.revision(), &folder.folder], ["refs/convert/parquet", "a/b"]);
        assert_eq!(HubFolder::parse("lab/toy@new%2Fwork/a").unwrap().revision(), "new/work");
        assert_eq!(HubFolder::parse("lab/toy/a").unwrap().revision(), "main");
    }

    #[test]
    fn a_malformed_address_is_refused_without_being_repeated() {
        let addresses = [
            "hf://lab/SECRET",
            "hf://datasets/SECRET",
            "hf://datasets/lab/SECRET@",
            "hf://datasets/lab/SECRET/../other",
            "hf://datasets/lab/toy?token=SECRET",
            "s3://key:SECRET@bucket/a",
            "az://container/a?sig=SECRET",
            "https://user:SECRET@host/a",
            "https://host/a?token=SECRET",
            "https://huggingface.co/datasets/lab/SECRET",
            "s3://bucket/SECRET#sha256=abc",
            "s3://bucket/a#SECRET",
        ];
        for address in addresses {
            assert!(!parse(address).unwrap_err().to_string().contains("SECRET"), "{address}");
        }
    }
}
