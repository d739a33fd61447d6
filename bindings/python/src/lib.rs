//! `mvr_data._native`: converts Python's values and errors to and from the core's.

mod arrays;
mod arrow;
mod call;
mod command;
mod device;
mod distributed;
mod embed;
mod errors;
mod exchange;
mod experiments;
mod import;
mod manifest;
mod objects;
mod package;
mod pdf;
mod reader;
mod search;
mod sharing;
mod source;
mod supervise;
mod table;
mod tokens;
mod transform;
mod values;
mod view;
mod vocabulary;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    use mvr_data::error::record_panics;
    use mvr_data::spelling::Spelling;
    use pyo3::prelude::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        record_panics();
        Spelling::PythonArguments.apply();
        // The public names are those of `mvr_data`.
        module.delattr("__all__")
    }

    #[pymodule_export]
    #[allow(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    use crate::command::run_command;
    #[pymodule_export]
    use crate::distributed::{
        EmbedJob, absolute_output, as_dataset, discard_parts, embed_range, open_package, read_shard,
        read_shard_with_tokens, schema_with_tokens, shard_sizes,
    };
    #[pymodule_export]
    use crate::embed::embed;
    #[pymodule_export]
    use crate::exchange::{convert, diff, export, index, inspect, merge, pack, unpack, validate};
    #[pymodule_export]
    use crate::experiments::{available_memory, compare, make_run, write_run};
    #[pymodule_export]
    use crate::import::{import_beir, import_collection, import_hub, import_ir_datasets, import_vectors, parse_labels};
    #[pymodule_export]
    use crate::manifest::Manifest;
    #[pymodule_export]
    use crate::objects::{Component, RawObject};
    #[pymodule_export]
    use crate::package::DatasetPackage;
    #[pymodule_export]
    use crate::reader::{BatchReader, Checksum, DataReader};
    #[pymodule_export]
    use crate::search::{evaluate, explain, peak_flops, read_candidates, scored_pairs, search};
    #[pymodule_export]
    use crate::sharing::{cache, pull, push};
    #[pymodule_export]
    use crate::table::{BatchAppender, DataTable, scan_decoded};
    #[pymodule_export]
    use crate::transform::transform;
    #[pymodule_export]
    use crate::view::view;
    #[pymodule_export]
    use crate::vocabulary::{EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema, TableRole, VectorDtypes};
}
