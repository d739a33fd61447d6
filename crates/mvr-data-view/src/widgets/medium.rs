//! How a component is presented.

use mvr_data::Component;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Medium {
    /// Shown as it is written, even if that is HTML.
    Text,
    Metadata,
    Picture,
    Sound,
    Video,
    /// Only offered for download.
    Other,
}

impl Medium {
    pub(crate) fn of(component: &Component) -> Self {
        if component.modality == "text" {
            return Self::Text;
        }
        match media_type_of(component).split_once('/') {
            Some(("image", _)) => Self::Picture,
            Some(("audio", _)) => Self::Sound,
            Some(("video", _)) => Self::Video,
            Some(("text", _) | ("application", "json")) => Self::Metadata,
            _ => Self::Other,
        }
    }
}

/// A component's media type, in lower case and without parameters. It is empty if the stored one is malformed.
pub(crate) fn media_type_of(component: &Component) -> String {
    component.media_type.parse().map(|parsed: mime::Mime| parsed.essence_str().into()).unwrap_or_default()
}
