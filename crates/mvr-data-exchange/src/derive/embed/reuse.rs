//! Takes the vectors of unchanged objects from an earlier embedding.

use std::path::Path;

use mvr_data::error::if_present;
use mvr_data::numbers::Dtype;
use mvr_data::{
    Component, DataReader, Error, Note, Notice, PackageKind, Provenance, RawObject, Result, TableRole, progress,
    spelling,
};
use serde_json::json;

use super::encoded::BorrowedEncoder;
use super::imported::comparable_settings;
use super::local_model::comparable_with;
use super::probe::{encode_alone, real_vectors, resembles};
use super::settings::settings_difference;
use super::{EmbedOptions, Encoded};
use crate::derive::copy::raw_objects;
use crate::derive::provenance::Verified;

/// An earlier Raw package and its Embedded one.
pub(super) struct Reuse<'a> {
    raw: &'a DataReader,
    pub(super) embedded: &'a DataReader,
}

/// What identifies a component's content. A payload's URI is the hash of its bytes.
fn content_of(component: &Component) -> [&str; 4] {
    [&component.component_id, &component.modality, &component.media_type, &component.payload_uri]
}

impl<'a> Reuse<'a> {
    pub(super) fn of(options: &'a EmbedOptions) -> Option<Self> {
        options.reuse.as_ref().map(|(raw, embedded)| Self { raw, embedded })
    }

    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::invalid(format!("cannot be reused: {cause}")).in_file(self.embedded.root_path())
    }

    /// Verifies both packages, and requires the Embedded one to come from the Raw one, as `options` would make it.
    ///
    /// `given` are those options as the user gave them.
    pub(super) fn check_record(&self, options: &EmbedOptions, given: &EmbedOptions, out: &Path) -> Result<Vec<Notice>> {
        let order = format!("{} takes the earlier Raw package, and then its Embedded one", spelling::option("reuse"));
        for (reader, kind) in [(self.raw, PackageKind::Raw), (self.embedded, PackageKind::Embedded)] {
            if reader.manifest().package_kind() != kind {
                return Err(Error::invalid(format!("is of the wrong kind; {order}")).in_file(reader.root_path()));
            }
        }
        let earlier = Provenance::of(self.embedded.manifest());
        if earlier.raw_sources().is_empty() || !self.raw.has_content_of(earlier.raw_sources())? {
            let raw = self.raw.root_path().display();
            return Err(self.refusal(format!("its manifest does not say that it was made from {raw}")));
        }
        if !earlier.transforms.is_empty() {
            return Err(self.refusal(format!("its vectors have been changed by {}", json!(earlier.transforms))));
        }
        let options = comparable_with(&json!(earlier.settings), options, given);
        if earlier.model != options.model {
            return Err(self.refusal(format!(
                "it has the model {}, not {}",
                json!(earlier.model),
                json!(options.model)
            )));
        }
        let settings = comparable_settings(&earlier, json!(options.settings));
        if let Some(difference) = settings_difference(&json!(earlier.settings), &settings) {
            return Err(self.refusal(format!("it has {difference}")));
        }
        self.check_dtype(options)?;
        let mut notices = Vec::new();
        for reader in [self.raw, self.embedded] {
            notices.extend(Verified::new(reader.clone(), out)?.note);
        }
        Ok(notices)
    }

    /// Refuses a dtype that the reused vectors cannot be rounded to. Lost precision cannot be restored.
    fn check_dtype(&self, options: &EmbedOptions) -> Result<()> {
        let Some(wanted) = &options.dtype else { return Ok(()) };
        let Some(config) = self.embedded.manifest().vector_config() else { return Ok(()) };
        let wanted = Dtype::of(wanted)?;
        let stored = Dtype::of(&config.dtype)?;
        let is_narrower = wanted.is_float() && stored.is_float() && wanted.width() < stored.width();
        if wanted != stored && !is_narrower {
            return Err(self.refusal(format!("it has the dtype {}, not {}", stored.name(), wanted.name())));
        }
        Ok(())
    }

    /// Encodes one unchanged object of each table again, and requires its earlier vectors. Returns warnings.
    pub(super) fn check_encoder(&self, source: &DataReader, encode: BorrowedEncoder<'_>) -> Result<Vec<Notice>> {
        let mut warnings = Vec::from_iter(self.embedded.token_warning()?);
        for role in TableRole::OBJECTS {
            let Some(object) = self.object_to_check(source, role)? else { continue };
            let earlier = self.embedded.vectors(role, &object.object_id)?;
            let earlier = earlier.as_matrix();
            let fresh = encode_alone(&object, role, encode)?;
            if real_vectors(fresh.matrix()) != real_vectors(earlier) || !resembles(fresh.matrix(), earlier) {
                return Err(self.refusal("it has other vectors than this encoder gives, as from another model"));
            }
            let message = match (fresh.tokens[0].is_empty(), self.embedded.tokens(role, &object.object_id)?.is_none()) {
                (false, true) => format!("reused rows of {role} have no tokens, and new ones have"),
                (true, false) => format!("reused rows of {role} have tokens, and new ones have none"),
                _ => continue,
            };
            warnings.push(Notice::new(Note::TokensPartial, message));
        }
        Ok(warnings)
    }

    /// The object with the most vectors among the first unchanged ones. It shows best where an encoder cuts.
    fn object_to_check(&self, source: &DataReader, role: TableRole) -> Result<Option<RawObject>> {
        const CONSIDERED: usize = 1000;
        let mut longest: Option<(usize, RawObject)> = None;
        let mut unchanged = 0;
        for object in raw_objects(source, role)? {
            let object = object?;
            progress::check_cancelled()?;
            if !self.is_unchanged(&object, role)? {
                continue;
            }
            let vectors = self.embedded.vectors(role, &object.object_id)?.rows();
            if longest.as_ref().is_none_or(|(most, _)| vectors > *most) {
                longest = Some((vectors, object));
            }
            unchanged += 1;
            if unchanged == CONSIDERED {
                break;
            }
        }
        Ok(longest.map(|(_, object)| object))
    }

    /// Whether the object was the same before, and has vectors there.
    fn is_unchanged(&self, object: &RawObject, role: TableRole) -> Result<bool> {
        Ok(self.has_same_content(object, role)? && if_present(self.embedded.row_of(role, &object.object_id))?.is_some())
    }

    pub(super) fn has_same_content(&self, object: &RawObject, role: TableRole) -> Result<bool> {
        let Some(earlier) = if_present(self.raw.object(role, &object.object_id))? else { return Ok(false) };
        Ok(earlier.components.iter().map(content_of).eq(object.components.iter().map(content_of)))
    }

    /// Whether the earlier shards can be kept as they are. From a server, looking at them would fetch them twice.
    pub(super) fn offers_shards(&self, options: &EmbedOptions) -> bool {
        let stored = self.embedded.manifest().vector_config().map(|config| &config.dtype);
        stored == options.stored_dtype() && !self.embedded.files().reads_are_costly()
    }

    /// Fills `encoded` as `encode` would, which is given only the objects that are new or changed.
    pub(super) fn encode(
        &self,
        objects: &[RawObject],
        role: TableRole,
        encoded: &mut Encoded,
        encode: BorrowedEncoder<'_>,
    ) -> Result<()> {
        let mut are_unchanged = Vec::new();
        let mut changed = Vec::new();
        for object in objects {
            let is_unchanged = self.is_unchanged(object, role)?;
            are_unchanged.push(is_unchanged);
            if !is_unchanged {
                changed.push(object.clone());
            }
        }
        let mut fresh = encoded.empty_like();
        if !changed.is_empty() {
            fresh.add_batch(changed.iter().map(|object| &object.object_id), |fresh| encode(&changed, role, fresh))?;
        }
        encoded.count_unseen(fresh.counts.unseen);
        encoded.counts.reused += objects.len() - changed.len();

        let mut fresh_objects = fresh.objects();
        for (RawObject { object_id, .. }, is_unchanged) in objects.iter().zip(are_unchanged) {
            if is_unchanged {
                let tokens = self.embedded.tokens(role, object_id)?.unwrap_or_default();
                encoded.push_with_tokens(self.embedded.vectors(role, object_id)?.as_matrix(), tokens)?;
            } else if let Some((vectors, tokens)) = fresh_objects.next() {
                encoded.push_with_tokens(vectors, tokens.clone())?;
            }
        }
        Ok(())
    }
}
