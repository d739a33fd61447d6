//! What `convert` is asked for.

use std::path::PathBuf;

use arrow_schema::DataType;
use mvr_data::format::Quantization;
use mvr_data::pooling::Pooling;
use mvr_data::{DataReader, Error, Result, WriterOptions, options, spelling};
use mvr_data_files::ReadOptions;

use super::naming::Naming;

options! {
    /// What a conversion changes.
    #[derive(Debug, Clone)]
    pub struct ConvertOptions {
        /// Store the vectors as float16, float32 or float64. Quantised vectors are decoded.
        #[option(value_name = "T")]
        pub dtype: Option<DataType>,
        /// residual stores each vector as a centroid and a short code, and keeps most for its size. int8 stores each
        /// value in a byte, and binary only its sign. The queries stay as they are.
        #[option(value_name = "ENCODING")]
        pub quantize: Option<Quantization>,
        /// For residual, the bits for each value: 1, 2 or 4. By default 2.
        #[option(value_name = "B")]
        pub bits: Option<u32>,
        /// Merge each object's similar vectors until about one in F is left. The queries stay as they are.
        #[option(value_name = "F")]
        pub pool_factor: f64 = 1.0,
        /// Leave out the tokens, which explanations and the viewer use.
        pub drop_tokens: bool,
        /// Cut each vector to this many values, and scale it to length 1.
        #[option(value_name = "N")]
        pub dimensions: Option<usize>,
        /// Keep this many objects: all that are judged for the kept queries, and others at random.
        #[option(value_name = "N")]
        pub sample: Option<usize>,
        /// Keep this many queries at random, judged ones first.
        #[option(value_name = "N")]
        pub queries: Option<usize>,
        /// Keep only this split's judgments, and the queries that it judges.
        #[option(value_name = "S")]
        pub split: Option<String>,
        /// Keep only the objects whose IDs this file lists. For a list of queries, write query=FILE.
        #[option(value_name = "FILE")]
        pub keep_ids: Option<PathBuf>,
        /// Leave out the objects whose IDs this file lists. For a list of queries, write query=FILE.
        #[option(value_name = "FILE")]
        pub drop_ids: Option<PathBuf>,
        /// The seed of `sample` and `queries`.
        #[option(value_name = "S")]
        pub seed: u64 = 0,
        /// What the new package is called.
        pub naming: Naming,
        /// How the lists of IDs are read.
        pub read: ReadOptions,
        /// How the new package is stored, however the old one was.
        pub writer: WriterOptions,
    }
    rust_only {
        /// A quantised package whose encodings and codebook are taken, so that none is trained.
        pub(crate) encodings_of: Option<DataReader> = None,
    }
}

impl ConvertOptions {
    /// Refuses options that contradict each other, or have no effect.
    pub(super) fn check(&self) -> Result<()> {
        if self.seed != 0 && self.sample.is_none() && self.queries.is_none() {
            return Err(Error::unused_option("seed", "no sample is drawn"));
        }
        if self.quantize.is_some() && self.dtype.is_some() {
            let both = format!("{} or {}", spelling::option("quantize"), spelling::option("dtype"));
            return Err(Error::invalid(format!("give {both}, not both")));
        }
        if let Some(bits) = self.bits {
            if self.quantize != Some(Quantization::Residual) {
                let residual = spelling::option_with("quantize", "residual");
                return Err(Error::unused_option("bits", format!("only {residual} takes it")));
            }
            if ![1, 2, 4].contains(&bits) {
                return Err(Error::invalid(format!("{} must be 1, 2 or 4, not {bits}", spelling::option("bits"))));
            }
        }
        Pooling::new(self.pool_factor).map(drop)
    }

    /// Whether the vectors are to be stored in another form.
    pub(super) fn recodes(&self) -> bool {
        self.dtype.is_some() || self.quantize.is_some() || self.dimensions.is_some() || self.pool_factor > 1.0
    }
}
