//! Manifests.

use std::mem::MaybeUninit;

use arrow_schema::ffi::FFI_ArrowSchema;
use mvr_data::{Error, LoadManifest, Manifest, Result, VectorDtypes};

use crate::boundary::{MvrError, MvrPath, non_null, returning, role_of};
use crate::schemas::to_c_schema;
use crate::values::MvrText;

/// What a package says about itself.
pub struct MvrManifest {
    pub(crate) manifest: Manifest,
    extensions: String,
}

pub(crate) fn boxed(manifest: Manifest) -> Box<MvrManifest> {
    let extensions = serde_json::Value::from(manifest.extensions().cloned().unwrap_or_default()).to_string();
    Box::new(MvrManifest { manifest, extensions })
}

/// A manifest's keys. Those that are optional may be absent.
#[repr(C)]
pub struct MvrManifestKeys {
    /// The version of the format. It is ignored when a manifest is made.
    format_version: MvrText,
    /// The collection's name.
    data_name: MvrText,
    /// The collection's version; `1` if absent.
    data_version: MvrText,
    /// What the collection is.
    description: MvrText,
    /// The collection's licence.
    license: MvrText,
    /// Where the collection came from.
    source: MvrText,
    /// The publisher's own keys, as a JSON object.
    extensions: MvrText,
    /// The name of the vectors' type. If it is absent, the package is Raw.
    dtype: MvrText,
    /// How objects are scored; `chamfer` if absent.
    scoring: MvrText,
    /// The values in one vector.
    dimension: i64,
}

fn from_keys(keys: &MvrManifestKeys) -> Result<Manifest> {
    let name = keys.data_name.get()?;
    let dimension = keys.dimension.try_into().unwrap_or(0);
    let mut manifest = match keys.dtype.optional()? {
        Some(dtype) => {
            let dtype = VectorDtypes::parse(dtype)?;
            let scoring = keys.scoring.optional()?.unwrap_or("chamfer");
            Manifest::embedded(name, dimension, &dtype, scoring)?
        }
        None => Manifest::raw(name)?,
    };
    let texts = [keys.data_version, keys.description, keys.license, keys.source];
    for (key, text) in ["data_version", "description", "license", "source"].into_iter().zip(texts) {
        if let Some(text) = text.optional()? {
            manifest = manifest.with_key(key, text)?;
        }
    }
    let Some(text) = keys.extensions.optional()? else { return Ok(manifest) };
    manifest.with_extensions(serde_json::from_str(text).map_err(|error| Error::invalid(error).within("extensions"))?)
}

/// Makes a manifest from its keys.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_manifest_make(
    keys: Option<&MvrManifestKeys>,
    out: Option<&mut MaybeUninit<Box<MvrManifest>>>,
) -> Option<Box<MvrError>> {
    returning(out, || from_keys(non_null(keys)?).map(boxed))
}

/// Reads the manifest of the package at `root`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_manifest_load(
    root: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrManifest>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Manifest::load(root.get()?).map(boxed))
}

/// Reads a manifest file of any name, to start a package with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mvr_manifest_from_file(
    path: MvrPath,
    out: Option<&mut MaybeUninit<Box<MvrManifest>>>,
) -> Option<Box<MvrError>> {
    returning(out, || Manifest::from_file(path.get()?).map(boxed))
}

/// A manifest's keys, which last as long as it does.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_manifest_keys(
    manifest: Option<&MvrManifest>,
    out: Option<&mut MaybeUninit<MvrManifestKeys>>,
) -> Option<Box<MvrError>> {
    returning(out, || {
        let MvrManifest { manifest, extensions } = non_null(manifest)?;
        let vector = manifest.vector_config();
        let dtype = match vector {
            Some(vector) => Some(VectorDtypes::name(&vector.dtype)?),
            None => None,
        };
        Ok(MvrManifestKeys {
            format_version: Some(manifest.format_version()).into(),
            data_name: Some(manifest.data_name()).into(),
            data_version: Some(manifest.data_version()).into(),
            description: manifest.description().into(),
            license: manifest.license().into(),
            source: manifest.source().into(),
            extensions: Some(extensions.as_str()).into(),
            dtype: dtype.into(),
            scoring: vector.map(|vector| vector.scoring.as_str()).into(),
            dimension: vector.map_or(0, |vector| vector.dimension as i64),
        })
    })
}

/// The canonical schema of a table.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_manifest_schema(
    manifest: Option<&MvrManifest>,
    role: u32,
    out: Option<&mut MaybeUninit<FFI_ArrowSchema>>,
) -> Option<Box<MvrError>> {
    returning(out, || to_c_schema(&non_null(manifest)?.manifest.table_schema(role_of(role)?)))
}

/// Frees a manifest.
#[unsafe(no_mangle)]
pub extern "C" fn mvr_manifest_free(_manifest: Option<Box<MvrManifest>>) {}
