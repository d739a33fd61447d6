//! The commands that check packages.

use mvr_data::checksum::verify_afresh;
use mvr_data::{Allow, Difference, Error, Notice, PackageSource, Result, ValidateOptions, ValidationReport, request};
use mvr_data_remote::Location;

use crate::command::{Command, Host};

request! {
    /// Check a package against the format's rules.
    ///
    /// It verifies the files that it reads. At an address, it fetches them from the server.
    pub struct Validate {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// What else is checked.
        pub options: ValidateOptions,
        /// Print JSON.
        #[option(command_only)]
        pub json: bool,
    }
}

impl Command for Validate {
    const NAME: &str = "validate";
    const EXAMPLES: &[&str] =
        &["mvrdata validate scifact --detail", "mvrdata validate scifact-colbert --against scifact-raw"];
    const PYTHON_POSITIONAL: &[&str] = &["detail", "against"];
    type Report = ValidationReport;

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        mvr_data::validate(self.package, &self.options)
    }
}

request! {
    /// Check that no file has changed, and print the checksum.
    ///
    /// It hashes every file afresh. At an address, it fetches each from the server.
    pub struct Checksum {
        /// The package: a folder or an address.
        #[option(positional, value_name = "PKG")]
        pub package: Location,
        /// Write a new checksum for the files as they are now, after you have edited the manifest or added a file of
        /// your own.
        #[option(short = 'r')]
        pub refresh: bool,
        /// The doubts in spite of which the checksum is refreshed.
        pub allow: Allow,
    }
}

impl Command for Checksum {
    const NAME: &str = "checksum";
    const EXAMPLES: &[&str] = &["mvrdata checksum scifact", "mvrdata checksum scifact --refresh"];
    /// The digest, and warnings.
    type Report = (String, Vec<Notice>);

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        if self.refresh {
            return mvr_data::Checksum::refresh(self.package.name(), self.allow);
        }
        if self.allow != Allow::default() {
            return Err(Error::unused_option("allow", "only --refresh has doubts, and damage cannot be allowed"));
        }
        let (digest, note) = verify_afresh(self.package.to_files()?)?;
        Ok((digest, Vec::from_iter(note)))
    }
}

request! {
    /// List what differs between the contents of two packages.
    ///
    /// Compression, shard sizes and the order of rows make no difference. The command exits with 0 if the contents are
    /// the same, with 1 if they differ, and with 2 if a package is damaged or cannot be read.
    pub struct Diff {
        /// The earlier package: a folder or an address.
        #[option(positional)]
        pub a: Location,
        /// The later package.
        #[option(positional)]
        pub b: Location,
        /// Print JSON.
        #[option(command_only)]
        pub json: bool,
    }
}

impl Command for Diff {
    const NAME: &str = "diff";
    const EXAMPLES: &[&str] = &["mvrdata diff scifact-v1 scifact-v2"];
    type Report = Difference;

    fn run(self, _: &Host<'_>) -> Result<Self::Report> {
        mvr_data::diff(self.a, self.b)
    }
}
