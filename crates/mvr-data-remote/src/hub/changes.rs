//! What one commit adds and removes.

use bytes::Bytes;
use mvr_data::Result;
use mvr_data::format::names::CARD;

use crate::upload::Upload;

/// The files of one commit, by their paths in the package's folder.
pub(super) struct Changes<'a> {
    pub(super) upload: &'a Upload,
    /// Files of the package, and the card if there is a new one.
    pub(super) added: Vec<&'a str>,
    pub(super) card: Option<Bytes>,
    pub(super) removed: Vec<&'a str>,
}

impl Changes<'_> {
    pub(super) fn content(&self, path: &str) -> Result<Bytes> {
        match &self.card {
            Some(card) if path == CARD => Ok(card.clone()),
            _ => self.upload.content(path),
        }
    }
}
