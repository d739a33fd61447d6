//! The names of a package's files.

/// A SHA-256.
pub type Digest = [u8; 32];

/// The manifest.
pub const MANIFEST: &str = "manifest.json";
/// The package digest.
pub const PACKAGE_DIGEST: &str = "package.sha256";
/// The per-file list.
pub const FILE_LIST: &str = "checksums.sha256";
/// The folder of packed payloads.
pub const PACKS: &str = "assets/packs";
/// The folder of loose payloads.
pub const LOOSE: &str = "assets/sha256";
/// Judgments that break the row rules.
pub const SET_ASIDE: &str = "extras/set_aside_judgments.arrow";
/// The page that the Hugging Face Hub shows as a dataset's card.
pub const CARD: &str = "README.md";
/// The key in a manifest's `extensions` that is this toolkit's.
pub const EXTENSION_KEY: &str = "mvr-data";

/// The path of a shard, relative to the root.
pub fn shard_path(folder: &str, index: u64) -> String {
    format!("{folder}/part-{index:05}.arrow")
}

/// The index in a shard's file name, if that is spelled the one right way.
pub fn shard_index(name: &str) -> Option<u64> {
    let digits = name.strip_prefix("part-")?.strip_suffix(".arrow")?;
    digits.parse().ok().filter(|index: &u64| format!("{index:05}") == digits)
}

/// Reads 64 lower-case hex digits.
pub fn parse_digest(text: &[u8]) -> Option<Digest> {
    let mut digest = [0; 32];
    // The decoder would take capitals, and a prefix of `0x`. The test does not stop early, so that it vectorises.
    if text.len() != 2 * digest.len() || text.iter().fold(false, |so_far, byte| so_far | byte.is_ascii_uppercase()) {
        return None;
    }
    hex::decode_to_slice(text, &mut digest).ok()?;
    Some(digest)
}

/// The URI, and the loose path, of a payload.
pub fn payload_uri(digest: &Digest) -> String {
    let mut digits = [0; 64];
    // The buffer has exactly the right length.
    let _ = hex::encode_to_slice(digest, &mut digits);
    let digits = std::str::from_utf8(&digits).unwrap_or_default();
    [LOOSE, "/", &digits[..2], "/", digits].concat()
}

/// The digest in a well-formed payload URI.
pub fn payload_digest(uri: &str) -> Option<Digest> {
    let (folder, digits) = uri.strip_prefix(LOOSE)?.strip_prefix('/')?.split_once('/')?;
    parse_digest(digits.as_bytes()).filter(|_| folder == &digits[..2])
}

/// Whether a package can hold a file at this path, which then stays inside it on any system.
pub fn is_sealable(path: &str) -> bool {
    // On Windows, `C:/x` and `C:x` start at a drive, and a name loses its last dots and spaces, so `.. ` may lead up.
    let starts_at_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let is_only_dots = |name: &str| name.bytes().all(|byte| matches!(byte, b'.' | b' '));
    is_relative(path) && !starts_at_drive && !path.split('/').any(is_only_dots)
}

/// Whether a Unix path is relative, and has no `.` or `..`, backslash or control character.
pub fn is_relative(path: &str) -> bool {
    // A fast path for printable ASCII without a backslash. It does not stop early, so that it vectorises.
    let is_plain = path.bytes().fold(true, |so_far, byte| so_far & matches!(byte, b' '..=b'[' | b']'..=b'~'));
    (is_plain || !path.contains(|c: char| c == '\\' || c.is_control()))
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_sealable_path_leads_out_on_any_system() {
        for path in
            ["/x", "//host/x", "../x", "a/../../x", "C:/x", "c:x", "C:", "C:\\x", "\\\\host\\x", "a/.. /x", "..."]
        {
            assert!(!is_sealable(path), "{path}");
        }
        for path in ["base/part-00000.arrow", "notes:v2.txt", "12:30.log", "docs/a:b", "..hidden", "a b/é"] {
            assert!(is_sealable(path), "{path}");
        }
    }
}
