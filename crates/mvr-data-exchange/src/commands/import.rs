//! The `import` commands.

use std::path::PathBuf;

use mvr_data::{Error, Result, request, spelling};

use crate::command::{Command, Host, needs_python};
use crate::import::{
    Collection, HubOptions, ImportOptions, ImportReport, PdfPages, TextFields, VectorSet, import_beir, import_hub,
    import_ir_datasets, import_vectors, import_with_pages,
};

request! {
    /// Make a Raw package from a BEIR folder or zip archive.
    pub struct ImportBeir {
        /// The folder or zip archive with corpus.jsonl, queries.jsonl and qrels/.
        #[option(positional, value_name = "DIR")]
        pub folder: PathBuf,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// What every import takes.
        pub options: ImportOptions,
    }
}

impl Command for ImportBeir {
    const NAME: &str = "import beir";
    const EXAMPLES: &[&str] = &["mvrdata import beir datasets/scifact scifact-raw"];
    type Report = ImportReport;

    fn run(self, _: &Host<'_>) -> Result<ImportReport> {
        import_beir(self.folder, self.out, &self.options)
    }
}

request! {
    /// Make a Raw package from JSON, TSV, CSV, TREC, Parquet, Arrow or a folder of media.
    pub struct ImportCollection {
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// The files.
        pub collection: Collection,
        /// Make each page of a PDF an object with a picture. Page 3 of report.pdf gets the ID report/3.
        pub pdf_pages: bool,
        /// The dots per inch of the pictures of `pdf_pages`. By default, 150.
        #[option(value_name = "N")]
        pub dpi: Option<u32>,
        /// What every import takes.
        pub options: ImportOptions,
    }
}

impl Command for ImportCollection {
    const NAME: &str = "import collection";
    const EXAMPLES: &[&str] = &[
        "mvrdata import collection msmarco --corpus collection.tsv \\",
        "    --queries queries.tsv --qrels dev=qrels.dev.tsv --pack-payloads",
        "mvrdata import collection pages --corpus scans/",
        "mvrdata import collection reports --corpus pdfs/ --pdf-pages",
        "mvrdata import collection news --corpus disk4/ --queries topics.txt \\",
        "    --qrels qrels.txt --topic-numbers --dry-run",
    ];
    const REQUIRED: &[&str] = &["corpus"];
    const LEFT_OUT: &[&str] = &["query_title_column"];
    const PYTHON_POSITIONAL: &[&str] = &["corpus", "queries", "qrels"];
    type Report = ImportReport;

    fn run(self, host: &Host<'_>) -> Result<ImportReport> {
        let pdf = if self.pdf_pages {
            let render = host.render_page.ok_or_else(|| needs_python("PDFs are drawn", "pdf"))?;
            Some(PdfPages::new(render, self.dpi)?)
        } else if self.dpi.is_some() {
            return Err(Error::unused_option("dpi", format!("{} is not given", spelling::switch("pdf-pages"))));
        } else {
            None
        };
        import_with_pages(&self.out, &self.collection, &self.options, pdf.as_ref())
    }
}

request! {
    /// Make an Embedded package from npy, npz, safetensors, fvecs, fbin, Parquet, Arrow or JSON files.
    pub struct ImportVectors {
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// The files.
        pub set: VectorSet,
        /// What every import takes.
        pub options: ImportOptions,
    }
}

impl Command for ImportVectors {
    const NAME: &str = "import vectors";
    const EXAMPLES: &[&str] = &[
        "mvrdata import vectors fiqa --base base.npy --base-lengths lengths.npy \\",
        "    --base-ids ids.txt --query query.npy --query-lengths query_lengths.npy \\",
        "    --query-ids query_ids.txt --qrels qrels.txt",
        "mvrdata import vectors pages --base padded.npy --base-mask mask.npy \\",
        "    --dtype float16",
        "mvrdata import vectors fiqa-colbert --from fiqa_colbertv2/ \\",
        "    --model colbert-ir/colbertv2.0 --judgments-from fiqa-raw",
    ];
    const LEFT_OUT: &[&str] = &["pack_payloads"];
    const PYTHON_POSITIONAL: &[&str] = &["base"];
    type Report = ImportReport;

    fn run(self, _: &Host<'_>) -> Result<ImportReport> {
        import_vectors(self.out, &self.set, &self.options)
    }
}

request! {
    /// Make a package from an MTEB or ViDoRe collection, or from npy files of vectors, on the Hugging Face Hub.
    pub struct ImportHub {
        /// The dataset's repository, as OWNER/NAME.
        #[option(positional)]
        pub repo: String,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// Which collection of the repository is imported.
        pub hub: HubOptions,
        /// What every import takes.
        pub options: ImportOptions,
    }
}

impl Command for ImportHub {
    const NAME: &str = "import hub";
    const EXAMPLES: &[&str] = &[
        "mvrdata import hub mteb/scifact scifact-raw --pack-payloads",
        "mvrdata import hub mteb/MIRACLRetrieval miracl-sw --subset sw --pack-payloads",
    ];
    type Report = ImportReport;

    fn run(self, _: &Host<'_>) -> Result<ImportReport> {
        import_hub(&self.repo, self.out, &self.hub, &self.options)
    }
}

request! {
    /// Make a Raw package from a collection of Python's ir_datasets.
    pub struct ImportIrDatasets {
        /// The dataset's ID in that library, such as beir/scifact/test.
        #[option(positional)]
        pub id: String,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// Which fields are the texts.
        pub text: TextFields,
        /// What every import takes.
        pub options: ImportOptions,
    }
}

impl Command for ImportIrDatasets {
    const NAME: &str = "import ir-datasets";
    const EXAMPLES: &[&str] = &["mvrdata import ir-datasets beir/scifact/test scifact-raw --pack-payloads"];
    type Report = ImportReport;

    fn run(self, host: &Host<'_>) -> Result<ImportReport> {
        let dump = host.dump_dataset.ok_or_else(|| needs_python("ir_datasets runs", "ir-datasets"))?;
        import_ir_datasets(&self.id, &self.out, &self.text, &self.options, dump)
    }
}
