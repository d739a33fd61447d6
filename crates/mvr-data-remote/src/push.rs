//! Uploads a package.

use std::path::{Path, PathBuf};

use mvr_data::{Error, PackageSource, Report, Result, options, spelling};

use crate::address::{Address, Place};
use crate::cloud;
use crate::hub::{self, Visibility};
use crate::upload::Upload;

options! {
    /// How a package is pushed.
    #[derive(Debug, Clone)]
    pub struct PushOptions {
        /// Stop if the repository on the Hub exists and is public. A new one is private unless `public` is given.
        pub private: bool,
        /// Create the repository on the Hub as public. If it exists and is private, stop.
        pub public: bool,
        /// The address of an earlier version in the same bucket. Files that it has too are copied there, and not sent.
        #[option(flag = "from", value_name = "EARLIER_ADDRESS")]
        pub from_address: Option<PathBuf>,
    }
}

/// What only a push has to say.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Pushed {
    /// The address that stands for exactly this package. It is the one to cite.
    pub address: String,
}

impl PushOptions {
    /// What the user has asked for, if anything.
    fn visibility(&self) -> Result<Option<Visibility>> {
        match (self.private, self.public) {
            (true, true) => {
                let [private, public] = ["private", "public"].map(spelling::switch);
                Err(Error::invalid(format!("give either {private} or {public}")))
            }
            (true, false) => Ok(Some(Visibility::Private)),
            (false, true) => Ok(Some(Visibility::Public)),
            (false, false) => Ok(None),
        }
    }
}

/// Verifies a package and uploads it to the Hub or a bucket.
///
/// Readers see nothing until the upload is whole. In a bucket it never replaces another package; on the Hub it is one
/// commit. If the call fails or is killed, the same call resumes it, and uploads no finished file again.
pub fn push(package: impl PackageSource, address: impl AsRef<Path>, options: &PushOptions) -> Result<Report<Pushed>> {
    let forms = "a package is pushed to hf://datasets/OWNER/NAME, s3://BUCKET/PREFIX, gs://… or az://…";
    let address = Address::parse(address.as_ref())?;
    let mut address = address
        .ok_or_else(|| Error::invalid(format!("{forms}; {} copies it to a local folder", spelling::command("pull"))))?;
    let mut warnings = Vec::new();
    let upload = match &mut address.place {
        Place::Hub(folder) => {
            if options.from_address.is_some() {
                let cause = "a repository on the Hub is never sent a file that it has";
                return Err(Error::invalid(format!("{} is for buckets; {cause}", cloud::earlier_option())));
            }
            let destination = hub::Destination::new(folder, options.visibility()?)?;
            let upload = Upload::verify(package.to_reader()?, address.pin, &mut warnings)?;
            folder.revision = Some(destination.push(&upload, &mut warnings)?);
            upload
        }
        Place::Bucket(folder) => {
            if let Some(visibility) = options.visibility()? {
                let option = spelling::switch(&visibility.to_string());
                return Err(Error::invalid(format!(
                    "{option} is for the Hub; a bucket's own policy says who can read"
                )));
            }
            let bucket = cloud::connect(folder)?;
            let earlier = options
                .from_address
                .as_deref()
                .map(|earlier| cloud::EarlierVersion::at(earlier, folder))
                .transpose()?;
            let upload = Upload::verify(package.to_reader()?, address.pin, &mut warnings)?;
            warnings.extend(cloud::push(&upload, bucket, &address, earlier.as_ref())?);
            upload
        }
        Place::Web(_) => return Err(Error::invalid(format!("a web server can only be read; {forms}"))),
    };
    let report = Report::of(&upload.reader, Path::new(&address.to_string()), warnings)?;
    Ok(report.with(Pushed { address: address.pinned_to(&upload.digest()) }))
}
