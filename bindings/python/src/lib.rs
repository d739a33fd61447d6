//! `mvr_data._native`: converts Python's values and errors to and from the core's.

mod arguments;
mod arrays;
mod arrow;
mod call;
mod checksum;
mod commands;
mod device;
mod dictionaries;
mod distributed;
mod embed;
mod errors;
mod evaluation;
mod host;
mod interpreter;
mod manifest;
mod measurements;
mod model;
mod objects;
mod opening;
mod package;
mod pdf;
mod reader;
mod run_files;
mod runs;
mod searcher;
mod small_calls;
mod source;
mod supervise;
mod table;
mod tokens;
mod transform;
mod values;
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
    use crate::{
        checksum::Checksum,
        commands::{call_command, describe_commands},
        distributed::{
            EmbedJob, absolute_output, as_dataset, decode_batch, discard_parts, embed_range, open_package, read_ids,
            read_shard, read_shard_with_tokens, schema_with_tokens, search_share, shard_sizes,
        },
        evaluation::PreparedTruth,
        host::run_command,
        manifest::Manifest,
        measurements::{available_memory, scored_pairs},
        model::{spelled_option, spelled_switch},
        objects::{Component, RawObject},
        package::DatasetPackage,
        reader::{BatchReader, DataReader},
        run_files::{read_run, write_run},
        runs::{make_run, read_candidates},
        searcher::{OpenedSearcher, open_searcher},
        table::{BatchAppender, DataTable, scan_decoded},
        vocabulary::{EmbeddedObjectSchema, GroundTruthSchema, RawObjectSchema, TableRole, VectorDtypes},
    };
}
