//! The pages of `mvrdata view`. `_view.py` gives this its public signature.

use std::path::PathBuf;

use mvr_data::{PackageSource, Result};
use mvr_data_view::{ViewOptions, Viewer};
use pyo3::prelude::*;

use crate::call::call;
use crate::errors::Warnings;
use crate::source::Package;
use crate::supervise::supervised_with_caller;
use crate::values::{AllowArg, extract_fields};

/// A `mvr_data._arguments.ViewArgs`.
#[derive(FromPyObject)]
struct ViewArgs {
    runs: Vec<PathBuf>,
    run_columns: Option<String>,
    split: Option<String>,
    port: u16,
    no_open: bool,
    allow: AllowArg,
}

/// Calls `announce` with the address and the warnings, and then serves until it is interrupted.
#[pyfunction]
pub(crate) fn view(
    py: Python<'_>,
    packages: Vec<Package>,
    args: &Bound<'_, PyAny>,
    announce: Py<PyAny>,
) -> PyResult<()> {
    let args: ViewArgs = extract_fields(args)?;
    supervised_with_caller(py, |caller| {
        let packages: Vec<_> = packages.iter().map(Package::to_reader).collect::<Result<_>>()?;
        let mut options = ViewOptions::default();
        options.runs = args.runs;
        options.run_columns = args.run_columns;
        options.split = args.split;
        options.port = args.port;
        options.allow = args.allow.0;
        let viewer = Viewer::new(&packages, &options)?;

        let announcement = (viewer.address(), Warnings(viewer.warnings().to_vec()));
        caller.run(move |py| call(announce.bind(py), announcement).map(drop))?;
        if !args.no_open {
            viewer.open_browser();
        }
        viewer.serve()
    })
}
