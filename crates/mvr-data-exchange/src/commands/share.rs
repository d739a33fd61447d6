//! The commands that prepare a package for others, send it and fetch it.

use std::path::PathBuf;

use mvr_data::{Report, Result, request};
use mvr_data_remote::{CacheUsage, Location, PushOptions, Pushed};

use crate::archive::{PackOptions, pack, unpack};
use crate::command::{Command, Host};
use crate::index::{index, index_vectors};

request! {
    /// Add an index of IDs for fast lookups, and perhaps one of vectors for fast search.
    ///
    /// It changes the package's checksum, so run it before you share the package.
    pub struct Index {
        /// The package's folder.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// Also index the vectors, so that a search can be given a recall.
        pub vectors: bool,
    }
}

impl Command for Index {
    const NAME: &str = "index";
    const EXAMPLES: &[&str] = &["mvrdata index scifact-raw", "mvrdata index scifact-colbert --vectors"];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        if self.vectors { index_vectors(self.package.name()) } else { index(self.package.name()) }
    }
}

request! {
    /// Put a package into one archive file.
    ///
    /// Packing one package twice, at one level, gives identical archives.
    pub struct Pack {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// The new archive, ending in .tar.zst.
        #[option(positional)]
        pub archive: PathBuf,
        /// How the archive is made.
        pub options: PackOptions,
    }
}

impl Command for Pack {
    const NAME: &str = "pack";
    const EXAMPLES: &[&str] = &["mvrdata pack scifact scifact.tar.zst"];
    const PYTHON_POSITIONAL: &[&str] = &["compression_level", "validate"];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        pack(self.package, self.archive, self.options)
    }
}

request! {
    /// Take a package out of its archive, and verify its checksum.
    pub struct Unpack {
        /// The archive.
        #[option(positional)]
        pub archive: PathBuf,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
    }
}

impl Command for Unpack {
    const NAME: &str = "unpack";
    const EXAMPLES: &[&str] = &["mvrdata unpack scifact.tar.zst scifact"];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        unpack(self.archive, self.out)
    }
}

request! {
    /// Upload a package, and give the address to cite.
    ///
    /// The package is verified first, and readers see nothing until the upload is whole. If it stops, run it again to
    /// resume.
    pub struct Push {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// `hf://datasets/OWNER/NAME[@BRANCH][/FOLDER]`, `s3://BUCKET/PREFIX`, `gs://…` or `az://…`.
        #[option(positional)]
        pub address: PathBuf,
        /// Who may read it.
        pub options: PushOptions,
    }
}

impl Command for Push {
    const NAME: &str = "push";
    const EXAMPLES: &[&str] = &[
        "mvrdata push scifact-colbert hf://datasets/lab/scifact-colbert",
        "mvrdata push scifact-colbert s3://bucket/scifact-colbert",
        "mvrdata push news-v2 s3://bucket/news-v2 --from s3://bucket/news-v1",
    ];
    const PYTHON_POSITIONAL: &[&str] = &["private"];
    type Report = Report<Pushed>;

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        mvr_data_remote::push(self.package, self.address, &self.options)
    }
}

request! {
    /// Download a package, and verify every file.
    ///
    /// If it stops, run it again to resume.
    pub struct Pull {
        /// `hf://datasets/OWNER/NAME[@REVISION][/FOLDER]`, `s3://…`, `gs://…`, `az://…`, `https://…` or a local folder.
        #[option(positional)]
        pub address: Location,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
    }
}

impl Command for Pull {
    const NAME: &str = "pull";
    const EXAMPLES: &[&str] = &[
        "mvrdata pull hf://datasets/lab/scifact-colbert scifact-colbert",
        "mvrdata pull 's3://bucket/scifact#sha256=DIGEST' scifact",
    ];
    type Report = Report;

    fn run(self, _: &Host<'_>) -> Result<Report> {
        mvr_data_remote::pull(self.address.name(), self.out)
    }
}

request! {
    /// Show or empty the cache of downloaded files.
    ///
    /// Set `MVR_DATA_CACHE` to move the cache, and `MVR_DATA_CACHE_BYTES` to limit its size.
    pub struct Cache {
        /// Remove every cached file, and forget which local files were verified. The report is of what was removed.
        pub clear: bool,
    }
}

impl Command for Cache {
    const NAME: &str = "cache";
    const EXAMPLES: &[&str] = &["mvrdata cache --clear"];
    const PYTHON_POSITIONAL: &[&str] = &["clear"];
    type Report = CacheUsage;

    fn run(self, _: &Host<'_>) -> Result<CacheUsage> {
        if self.clear { mvr_data_remote::clear_cache() } else { mvr_data_remote::cache_usage() }
    }
}
