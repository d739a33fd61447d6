//! What the tests share: a collection of three objects and one query, as both kinds of package, and two runs.

use std::io::Cursor;
use std::path::Path;

use mvr_data::arrow_schema::DataType;
use mvr_data::{DataReader, DatasetPackage, Manifest, Matrix, NewComponent, Qrels, Result, Tokens, Vectors};
use mvr_data_exchange::Host;
use tempfile::TempDir;

use crate::ViewOptions;
use crate::site::Site;

pub(crate) const HOSTILE: &str = "<script>alert(1)</script>";

pub(crate) struct Fixture {
    pub(crate) raw: DataReader,
    pub(crate) embedded: DataReader,
    pub(crate) with_runs: ViewOptions,
    _folder: TempDir,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut with_runs = ViewOptions::default();
        for (name, lines) in [("good", "q Q0 sea 1 0.75 x\nq Q0 bread 2 0.25 x\n"), ("poor", "q Q0 bread 1 2 x\n")] {
            std::fs::write(folder.path().join(name), lines).unwrap();
            with_runs.runs.push(folder.path().join(name));
        }
        let raw = raw(&folder.path().join("raw"));
        let embedded = embedded(&folder.path().join("embedded"));
        Self { raw, embedded, with_runs, _folder: folder }
    }

    pub(crate) fn both(&self) -> [DataReader; 2] {
        [self.raw.clone(), self.embedded.clone()]
    }

    pub(crate) fn site_with_runs(&self) -> Site {
        load(&self.both(), &self.with_runs).unwrap()
    }
}

/// A site that cannot load a model.
pub(crate) fn load(packages: &[DataReader], options: &ViewOptions) -> Result<Site> {
    Site::load(packages, options, Host::default().model_loader())
}

fn publish(package: DatasetPackage, root: &Path) -> DataReader {
    let qrels = Qrels::from([("q".into(), [("sea".into(), 2), ("bread".into(), 0)].into())]);
    package.ground_truth_table().append_judgments(&qrels, Default::default()).unwrap();
    package.finish().unwrap();
    DataReader::open(root).unwrap()
}

fn raw(root: &Path) -> DataReader {
    let mut png = Cursor::new(Vec::new());
    image::RgbImage::new(1024, 512).write_to(&mut png, image::ImageFormat::Png).unwrap();
    let files = [
        NewComponent::bytes("image", png.get_ref()),
        NewComponent::bytes("page", HOSTILE.as_bytes()).with_media_type("text/html"),
        NewComponent::bytes("program", HOSTILE.as_bytes()).with_media_type("application/xhtml+xml"),
    ];
    let package = DatasetPackage::create(root, Manifest::raw("toy").unwrap(), Default::default()).unwrap();
    let base = package.base_table();
    base.append_object("sea", &[NewComponent::text("title", "Été"), NewComponent::text("text", "high tides")]).unwrap();
    base.append_object("bread", &[NewComponent::text("text", "sour dough")]).unwrap();
    base.append_object(HOSTILE, &files).unwrap();
    package.query_table().append_object("q", &[NewComponent::text("text", "waves")]).unwrap();
    publish(package, root)
}

fn embedded(root: &Path) -> DataReader {
    let manifest = Manifest::embedded("toy", 2, &DataType::Float32, "chamfer").unwrap();
    let package = DatasetPackage::create(root, manifest, Default::default()).unwrap();
    let append = |table: mvr_data::DataTable, id: &str, words: &[(&str, [u32; 2], [f32; 2])]| {
        let values: Vec<_> = words.iter().flat_map(|(_, _, vector)| *vector).collect();
        let mut tokens = Tokens::default();
        tokens.tokens = Some(words.iter().map(|(word, _, _)| word.to_string()).collect());
        tokens.spans = Some(words.iter().map(|(_, span, _)| *span).collect());
        table.append_vectors_with_tokens(&[id], Vectors::Each(&[Matrix::new(&values, 2).unwrap()]), &[tokens]).unwrap();
    };
    append(package.base_table(), "sea", &[("high", [4, 8], [0.0, 1.0]), ("tides", [9, 14], [0.75, 0.0])]);
    append(package.base_table(), "bread", &[("sour", [0, 4], [0.25, 0.0]), ("dough", [5, 10], [0.0, 1.0])]);
    append(package.base_table(), HOSTILE, &[(HOSTILE, [0, 0], [0.5, 0.0])]);
    append(package.query_table(), "q", &[("waves", [0, 5], [1.0, 0.0])]);
    publish(package, root)
}
