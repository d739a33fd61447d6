//! The package that vectors go into. The first object decides its dimension and dtype.

use std::cell::Cell;
use std::path::Path;

use arrow_schema::DataType;
use mvr_data::error::InFile;
use mvr_data::format::Codec;
use mvr_data::format::names::MANIFEST;
use mvr_data::format::side_table::codebook::exported_codebook_file;
use mvr_data::numbers::Dtype;
use mvr_data::read::read_codebook_file;
use mvr_data::storage::{PackageFiles, Staging};
use mvr_data::{
    DataReader, DatasetPackage, Doubt, Error, LoadManifest, Manifest, Matrix, Notice, PackageKind, Provenance, Result,
    TableRole, Tokens, Vectors, spelling,
};
use mvr_data_files::{Notes, Reading};

use super::signs::{self, Signs};
use super::{VectorSet, model};
use crate::import::ImportOptions;

pub(super) struct Destination<'a> {
    out: &'a Path,
    pub(super) set: &'a VectorSet,
    pub(super) options: &'a ImportOptions,
    judged: Option<&'a DataReader>,
    pub(super) notes: &'a Notes,
    /// The user's manifest, or else one that is made for the first object.
    manifest: Option<Manifest>,
    /// The package, which is created for the first object, and never in a dry run.
    package: Option<DatasetPackage>,
    /// What the user says of the model.
    made_by: Provenance,
    /// Present if the files hold packed signs.
    signs: Option<Signs>,
    /// The dtypes of the files so far.
    dtypes: Vec<Dtype>,
    /// Whether any uint16 values were read as float16 bits.
    pub(super) has_read_bits: Cell<bool>,
    pub(super) reading: &'a Reading,
}

impl<'a> Destination<'a> {
    pub(super) fn new(
        out: &'a Path,
        set: &'a VectorSet,
        options: &'a ImportOptions,
        judged: Option<&'a DataReader>,
        reading: &'a Reading,
        notes: &'a Notes,
    ) -> Result<Self> {
        if !options.dry_run {
            // A taken name is refused before any large file is read.
            Staging::new(out)?;
        }
        if options.writer.pack_payloads {
            return Err(Error::unused_option("pack-payloads", "an Embedded package has no payloads"));
        }
        let manifest = options.given_manifest(PackageKind::Embedded)?;
        let made_by = model::provenance_of(set, manifest.as_ref())?;
        let signs = set.packed_bits.then(|| Signs::new(set, manifest.as_ref())).transpose()?;
        if manifest.is_none() && signs.is_none() {
            notes.extend(set.base.paths.first().and_then(|path| doubt_exported_codes(path)));
        }
        if let Some(config) = manifest.as_ref().and_then(Manifest::vector_config)
            && (set.dtype.as_ref().is_some_and(|dtype| *dtype != config.dtype)
                || set.scoring_scheme.as_ref().is_some_and(|scoring| *scoring != config.scoring))
        {
            let options = format!("{} or {}", spelling::option("dtype"), spelling::option("scoring-scheme"));
            return Err(Error::invalid(format!("{options} contradicts the manifest, which is never rewritten")));
        }
        let has_read_bits = Cell::new(false);
        Ok(Self {
            out,
            set,
            options,
            judged,
            notes,
            manifest,
            package: None,
            made_by,
            signs,
            dtypes: Vec::new(),
            has_read_bits,
            reading,
        })
    }

    /// The dtype to store, once the user or the first object has decided it.
    pub(super) fn dtype(&self) -> Option<&DataType> {
        self.manifest.as_ref().and_then(Manifest::vector_config).map(|config| &config.dtype).or(self.set.dtype.as_ref())
    }

    fn manifest_for(&self, first: Matrix<'_>) -> Result<Manifest> {
        let dtype = self.set.dtype.clone().unwrap_or(first.dtype().arrow_type());
        let scoring = self.set.scoring_scheme.as_deref().unwrap_or("chamfer");
        let manifest = Manifest::embedded(&self.options.data_name(self.out), first.dimension(), &dtype, scoring)?;
        // Nothing could read vectors whose scoring names an encoding that is unknown, or that lacks its scale.
        manifest.encoding(TableRole::base()).map_err(|error| error.within(spelling::option("scoring-scheme")))?;
        let mut provenance = self.made_by.clone();
        let manifest = if self.signs.is_some() { signs::declare(&manifest, &mut provenance)? } else { manifest };
        let Some(judged) = self.judged else { return self.options.described(manifest, provenance) };
        let manifest = match judged.manifest().license() {
            Some(license) => manifest.with_license(license)?,
            None => manifest,
        };
        let inherited = Provenance::of(judged.manifest());
        // If the IDs may differ, the vectors do not stand for that package.
        if !self.options.writer.allow.contains(Doubt::IdsDiffer) {
            provenance.derived_from.extend(judged.stored_digest()?);
            if judged.manifest().package_kind() == PackageKind::Embedded {
                provenance.embedded_from = inherited.raw_sources().to_vec();
            }
        }
        provenance.sample = inherited.sample;
        provenance.allowed = inherited.allowed;
        self.options.described(manifest, provenance)
    }

    /// Refuses a dtype that would be converted without the user's having asked for that.
    fn check_dtype(&mut self, dtype: Dtype) -> Result<()> {
        if self.dtypes.contains(&dtype) {
            return Ok(());
        }
        let stored = self.dtype().map_or(Ok(dtype), Dtype::of)?;
        if dtype == Dtype::U16 && stored.is_float() {
            return Err(Error::invalid(format!(
                "holds uint16 values, but the package holds {}; if they are the bits of float16 values, say so with {}",
                stored.name(),
                spelling::switch("uint16-as-float16")
            )));
        }
        let is_chosen = self.set.dtype.is_some() || self.options.manifest.is_some();
        if !is_chosen && dtype.arrow_type() != stored.arrow_type() {
            let found = format!("holds {} values, but earlier files hold {}", dtype.name(), stored.name());
            return Err(Error::invalid(format!("{found}; choose with {}", spelling::option("dtype"))));
        }
        if dtype == Dtype::U16 && !is_chosen {
            let advice = format!(
                "give {} if they are, or {} if they are integers",
                spelling::switch("uint16-as-float16"),
                spelling::option_with("dtype", "uint16")
            );
            self.notes.add(
                Doubt::Uint16Unclear,
                format!("the files hold uint16 values, which may be the bits of float16 ones; {advice}"),
            );
        }
        self.dtypes.push(dtype);
        Ok(())
    }

    /// Stores one object, except in a dry run. True if it is stored with vectors of all zeros.
    pub(super) fn append(&mut self, role: TableRole, id: &str, matrix: Matrix<'_>, tokens: Tokens) -> Result<bool> {
        if self.manifest.is_none() {
            self.manifest = Some(self.manifest_for(matrix)?);
        }
        // A user's manifest may keep the queries of signs as they are.
        let is_plain = self.manifest.as_ref().is_some_and(|manifest| manifest.stores_values(role));
        let codes = self
            .signs
            .as_mut()
            .filter(|_| !is_plain)
            .map(|signs| signs.codes_of(role, matrix, self.notes))
            .transpose()?;
        let matrix = codes.as_ref().map_or(matrix, signs::Codes::matrix);
        if codes.is_none() {
            signs::refuse_packed_objects(role, matrix, &self.dtypes, self.manifest.as_ref())?;
            self.check_dtype(matrix.dtype())?;
        }
        let Some(package) = self.package()? else {
            tokens.check(matrix.rows())?;
            return Ok(codes.is_none() && matrix.value_faults().zero_vectors > 0);
        };
        let warnings = package.table(role).append_vectors_with_tokens(&[id], Vectors::Each(&[matrix]), &[tokens])?;
        // All-zero vectors are the writer's only warning.
        Ok(!warnings.is_empty())
    }

    fn package(&mut self) -> Result<Option<&DatasetPackage>> {
        if let (None, Some(manifest), false) = (&self.package, &self.manifest, self.options.dry_run) {
            // The import counts the zeros of all objects, and raises one doubt.
            let options = self.options.writer.with_validate(true).allowing(Doubt::VectorsZero);
            let package = DatasetPackage::create(self.out, manifest.clone(), options)?;
            if let Some(path) = &self.options.manifest {
                store_exported_codebooks(path, &package)?;
            }
            self.package = Some(package);
        }
        Ok(self.package.as_ref())
    }

    /// The package with all its objects, or `None` in a dry run.
    pub(super) fn finish(mut self) -> Result<Option<DatasetPackage>> {
        if self.manifest.is_none() {
            return Err(Error::invalid("the files hold no vector"));
        }
        if self.set.uint16_as_float16 && !self.has_read_bits.get() {
            return Err(Error::unused_option("uint16-as-float16", "no file holds uint16 values"));
        }
        self.package()?;
        Ok(self.package)
    }
}

/// Gives a package the codebooks that its manifest needs. `export --stored` writes them beside that.
fn store_exported_codebooks(manifest_file: &Path, package: &DatasetPackage) -> Result<()> {
    for role in TableRole::OBJECTS {
        let Ok(Some(encoding)) = package.manifest().encoding(role) else { continue };
        let Some(schema) = encoding.codebook_schema() else { continue };
        let name = exported_codebook_file(role);
        let files = PackageFiles::local(&Path::new(".").join(manifest_file).with_file_name(""))?;
        let codebook = read_codebook_file(&files, &name, schema)?;
        package.table(role).store_codebook(&Codec::new(encoding, Some(codebook)).in_file(files.full_name(&name))?)?;
    }
    Ok(())
}

/// A doubt if `base` lies beside a manifest of quantised vectors, as after `export --stored`, and so holds codes.
fn doubt_exported_codes(base: &Path) -> Option<Notice> {
    let folder = base.parent().map(|folder| Path::new(".").join(folder))?;
    let is_coded = Manifest::load(&folder).ok()?.is_quantized();
    let advice = spelling::option_with("manifest", &base.with_file_name(MANIFEST).to_string_lossy());
    let message =
        format!("lies beside the manifest of quantised vectors, and would be scored as plain numbers; give {advice}");
    is_coded.then(|| Notice::new(Doubt::SignsAsNumbers, message).in_file(base))
}
