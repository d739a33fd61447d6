//! Media types and modalities for content that comes without them.

use std::path::Path;

/// The media type of text that has no other.
pub const PLAIN_TEXT: &str = "text/plain";

/// The media type that content's first bytes show, or else its file name.
pub fn media_type_of(start: &[u8], name: &Path) -> &'static str {
    // A guess at a kind of text is unsafe: a plain passage may begin like markup or like a program.
    use infer::MatcherType::{Audio, Image, Video};
    let by_name = mime_guess::from_path(name).first_raw();
    let by_content = infer::get(start).filter(|found| {
        by_name.is_none_or(|named| !named.starts_with("text/"))
            && (matches!(found.matcher_type(), Audio | Image | Video) || found.extension() == "pdf")
    });
    match by_content.map(|found| found.mime_type()).or(by_name) {
        Some("audio/x-wav") => "audio/wav",
        Some("audio/x-flac") => "audio/flac",
        found => found.unwrap_or("application/octet-stream"),
    }
}

/// The extensions that a file of this media type may have, the usual one first. The type has no parameters.
pub fn extensions_of(media_type: &str) -> Vec<&'static str> {
    const USUAL: [&str; 9] = ["txt", "bin", "jpg", "mp3", "m4a", "mov", "svg", "md", "js"];
    let mut extensions = Vec::from(mime_guess::get_mime_extensions_str(media_type).unwrap_or_default());
    // The library lists them by the alphabet.
    let subtype = media_type.rsplit(['/', '-']).next();
    extensions.sort_by_key(|extension| (!USUAL.contains(extension), Some(*extension) != subtype));
    extensions
}

/// The modality that a media type implies.
pub fn modality_of(media_type: &str) -> &'static str {
    let top_level = media_type.split('/').next().unwrap_or_default();
    match ["text", "image", "audio", "video"].into_iter().find(|known| known.eq_ignore_ascii_case(top_level)) {
        Some(modality) => modality,
        None if media_type == "application/pdf" => "document",
        None => "data",
    }
}

/// Whether `text` is a MIME type: `type/subtype`, with or without parameters.
pub fn is_media_type(text: &str) -> bool {
    // The parser allocates, and this is the type of nearly every component.
    text == PLAIN_TEXT || text.parse().is_ok_and(|parsed: mime::Mime| !parsed.subtype().as_str().is_empty())
}
