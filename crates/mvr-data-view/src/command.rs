//! The `view` command.

use mvr_data::{DataReader, PackageSource, Result, request, spelling};
use mvr_data_exchange::{Command, Host};
use mvr_data_remote::Location;

use crate::options::ViewOptions;
use crate::viewer::Viewer;

request! {
    /// Browse a collection and its runs, ask it questions, and see why a result matched.
    ///
    /// It prints its address, and answers there until it is interrupted. The address has a random part, so only you can
    /// open it.
    pub struct View {
        /// A Raw package, an Embedded one, or one of each: folders or addresses.
        #[option(positional, value_name = "PKG")]
        pub packages: Vec<Location>,
        /// What is shown beside the packages, and where.
        pub options: ViewOptions,
        /// Only print the address, and open no browser.
        pub no_open: bool,
    }
}

impl Command for View {
    const NAME: &str = "view";
    const EXAMPLES: &[&str] =
        &["mvrdata view scifact-raw", "mvrdata view scifact-raw scifact-colbert --run exact.trec --run mine.trec"];
    type Report = ();

    fn run(self, host: &Host<'_>) -> Result<()> {
        let packages: Vec<_> = self.packages.iter().map(open).collect::<Result<_>>()?;
        let viewer = Viewer::with_model_loader(&packages, &self.options, host.model_loader())?;
        let mut lines = vec![viewer.address()];
        lines.extend(spelling::either(Some("Press Ctrl-C to stop.".into()), None));
        host.announce.map_or(Ok(()), |announce| announce(lines, viewer.warnings().into()))?;
        if !self.no_open {
            viewer.open_browser();
        }
        viewer.serve()
    }
}

/// Opens a package, with advice for `--run *.trec`, which makes packages of all the runs but the first.
fn open(package: &Location) -> Result<DataReader> {
    let advice = spelling::either("if it is a run, give each run its own --run", "if it is a run, give it in runs=");
    package.to_reader().map_err(|error| if package.name().is_file() { error.followed_by(advice) } else { error })
}
