//! Takes one object's vectors at a time. The first decides the package's dimension and dtype.

use std::path::Path;

use mvr_data::internal::numbers::Number;
use mvr_data::internal::progress;
use mvr_data::internal::storage::Staging;
use mvr_data::internal::text::quoted;
use mvr_data::{
    DataReader, DatasetPackage, Error, Manifest, Matrix, PackageKind, Result, RuleCode, TableRole, Vectors,
};

use super::ids::Ids;
use super::{VectorFiles, VectorSet};
use crate::derive::with_provenance;
use crate::import::{ImportOptions, numbered_warning};
use crate::report::Tally;
use crate::source::record::Place;

pub(super) struct Destination<'a> {
    out: &'a Path,
    set: &'a VectorSet,
    options: &'a ImportOptions,
    judged: Option<&'a DataReader>,
    package: Option<DatasetPackage>,
    /// The types of value met so far.
    numbers: Vec<Number>,
}

impl<'a> Destination<'a> {
    pub(super) fn new(
        out: &'a Path,
        set: &'a VectorSet,
        options: &'a ImportOptions,
        judged: Option<&'a DataReader>,
    ) -> Result<Self> {
        // A taken name is refused before any large file is read.
        Staging::new(out)?;
        let given = options.given_manifest(PackageKind::Embedded)?;
        if let Some(config) = given.as_ref().and_then(Manifest::vector_config)
            && (set.dtype.as_ref().is_some_and(|dtype| *dtype != config.dtype)
                || set.scoring_scheme.as_ref().is_some_and(|scoring| *scoring != config.scoring))
        {
            return Err(Error::invalid(
                "--dtype or --scoring-scheme contradicts the manifest, which is never rewritten",
            ));
        }
        let package = given.map(|manifest| DatasetPackage::create(out, manifest, options.writer.with_validate(true)));
        Ok(Self { out, set, options, judged, package: package.transpose()?, numbers: Vec::new() })
    }

    fn create(&self, first: Matrix<'_>) -> Result<DatasetPackage> {
        let (dtype, scoring) = (self.set.dtype.clone().unwrap_or(first.number().dtype()), &self.set.scoring_scheme);
        let name = self.options.data_name(self.out);
        let mut manifest =
            Manifest::embedded(&name, first.dimension(), &dtype, scoring.as_deref().unwrap_or("chamfer"))?;
        if let Some(digest) = self.judged.map(DataReader::stored_digest).transpose()?.flatten() {
            manifest = with_provenance(&manifest, &[digest], None)?;
        }
        DatasetPackage::create(self.out, manifest, self.options.writer.with_validate(true))
    }

    fn package_for(&mut self, matrix: Matrix<'_>) -> Result<&DatasetPackage> {
        let package = self.package.take().map_or_else(|| self.create(matrix), Ok)?;
        let package = self.package.insert(package);
        let (number, is_chosen) = (matrix.number(), self.set.dtype.is_some() || self.options.manifest.is_some());
        if !self.numbers.contains(&number) {
            let stored = package.manifest().vector_config().map_or(Ok(number), |config| Number::of(&config.dtype))?;
            let (found, name) = (number.name(), stored.name());
            if number == Number::U16 && stored.is_float() {
                let advice = "if they are the bits of float16 values, say so with --uint16-as-float16";
                return Err(Error::invalid(format!("holds uint16 values, and the package holds {name}; {advice}")));
            }
            if !is_chosen && number.dtype() != stored.dtype() {
                return Err(Error::invalid(format!(
                    "holds {found} values, and earlier files hold {name}; choose with --dtype"
                )));
            }
            self.numbers.push(number);
        }
        Ok(package)
    }

    pub(super) fn into_package(self, warnings: &mut Vec<String>) -> Result<DatasetPackage> {
        if self.numbers.contains(&Number::U16) {
            warnings
                .push("uint16 values are stored as integers; --uint16-as-float16 reads them as float16 bits".into());
        }
        if self.numbers.contains(&Number::BF16) {
            warnings.push("values of NumPy's type <V2 are read as bfloat16".into());
        }
        self.package.ok_or_else(|| Error::invalid("the files hold no vector"))
    }
}

pub(super) struct TableSink<'d, 'a> {
    destination: &'d mut Destination<'a>,
    pub(super) role: TableRole,
    pub(super) ids: Ids,
    empty: Tally,
    with_zeros: Tally,
}

impl<'d, 'a> TableSink<'d, 'a> {
    pub(super) fn new(destination: &'d mut Destination<'a>, role: TableRole, files: &VectorFiles) -> Result<Self> {
        let ids = Ids::new(files.ids.as_deref(), role)?;
        Ok(Self { destination, role, ids, empty: Tally::default(), with_zeros: Tally::default() })
    }

    /// Views values that were read from a file.
    pub(super) fn matrix<'m>(&self, bytes: &'m [u8], number: Number, dimension: usize) -> Matrix<'m> {
        let as_bits = number == Number::U16 && self.destination.set.uint16_as_float16;
        Matrix::from_parts(bytes, if as_bits { Number::F16 } else { number }, dimension)
    }

    /// Adds the next object. `own` is the ID that its file gives it.
    pub(super) fn add(&mut self, own: Option<&str>, matrix: Matrix<'_>, path: &Path, place: Place) -> Result<()> {
        let added = self.ids.next(own, path, place).and_then(|id| id.map_or(Ok(()), |id| self.append(&id, matrix)));
        added.map_err(|error| place.blame(path, error))?;
        progress::advance(1)
    }

    fn append(&mut self, id: &str, all: Matrix<'_>) -> Result<()> {
        let nonzero = || (0..all.rows()).map(|row| !all.slice(row..row + 1).is_all_zero()).collect::<Vec<_>>();
        let kept = if self.destination.set.drop_zero_vectors { all.select(&nonzero()) } else { all.bytes().into() };
        let matrix = Matrix::from_parts(&kept, all.number(), all.dimension());
        if matrix.rows() == 0 && self.destination.options.strict {
            let message = format!("object {} has no vector; without --strict it is left out", quoted(id));
            return Err(Error::refused(RuleCode::VectorsEmpty, message));
        }
        if matrix.rows() == 0 {
            self.empty.add(id);
        } else if !self
            .destination
            .package_for(matrix)?
            .table(self.role)
            .append_vectors(&[id], Vectors::Each(&[matrix]))?
            .is_empty()
        {
            self.with_zeros.add(id);
        }
        Ok(())
    }

    pub(super) fn finish(self, warnings: &mut Vec<String>) -> Result<()> {
        let role = self.role;
        self.ids.expect(self.ids.objects)?;
        warnings.extend(self.ids.numbered.then(|| numbered_warning(role, &format!("--{role}-ids gives them"))));
        let padded = self.ids.padded.describe("ID");
        warnings.extend(padded.map(|ids| format!("{role} has white space around {ids}, and it is part of the ID")));
        warnings.extend(self.empty.describe("empty object").map(|objects| format!("{objects} left out of {role}")));
        warnings.extend(self.with_zeros.describe("object").map(|objects| {
            format!(
                "{role} has all-zero vectors in {objects}. They are kept, and change MaxSim scores; if they are \
                 padding, give --{role}-lengths, --{role}-mask or --drop-zero-vectors"
            )
        }));
        Ok(())
    }
}
