//! The `embed` command.

use std::path::PathBuf;

use mvr_data::pooling::Pooling;
use mvr_data::{Error, PackageSource, Report, Result, request};
use mvr_data_remote::Location;

use crate::command::{Command, Host};
use crate::derive::embed::{
    EmbedOptions, Embedded, GivenModel, LoadedModel, ModelOptions, ModelRequest, check_embed_paths, embed,
    forecast_cut_texts,
};

request! {
    /// Turn a Raw package's texts or pictures into vectors with a model.
    ///
    /// The new package keeps the IDs and judgments. If it stops, run it again to resume. Before saved or reused vectors
    /// are taken, one object of each table is encoded again, to be sure that the model is the same.
    pub struct Embed {
        /// The Raw package: a folder or an address.
        #[option(positional, value_name = "RAW_PKG")]
        pub raw: Location,
        /// The new package's folder, which must not exist yet.
        #[option(positional)]
        pub out: PathBuf,
        /// The model: a checkpoint's name on the Hugging Face Hub, its folder, or a function. `encode(objects, role)`
        /// gets a batch of RawObjects, and returns a 2-D array or an Encoded for each.
        #[option(positional, python_only)]
        pub encode: Option<GivenModel>,
        /// What is recorded, reused and stored.
        pub options: EmbedOptions,
        /// How a model that is named is loaded.
        #[option(heading = "Model")]
        pub loading: ModelOptions,
    }
}

impl Command for Embed {
    const NAME: &str = "embed";
    const EXAMPLES: &[&str] = &[
        "mvrdata embed scifact-raw scifact-colbert --model colbert-ir/colbertv2.0 \\",
        "    --document-length 300 --dtype float16",
        "mvrdata embed raw-v2 colbert-v2 --model colbert-ir/colbertv2.0 \\",
        "    --reuse raw-v1 colbert-v1",
    ];
    const REQUIRED: &[&str] = &["encode"];
    const LEFT_OUT: &[&str] = &["pack_payloads"];
    const PYTHON_POSITIONAL: &[&str] = &["dtype", "batch_size"];
    type Report = Report<Embedded>;

    fn run(self, host: &Host<'_>) -> Result<Self::Report> {
        let Self { raw, out, encode, mut options, loading } = self;
        match encode {
            Some(GivenModel::Function(encode)) => {
                loading.refuse_as_unused()?;
                return embed(raw, out, &options, encode.0);
            }
            Some(GivenModel::Named(name)) => {
                let given = [("model", options.model.is_some()), ("settings", options.settings.is_some())];
                Error::refuse_unused(given, "a model that is named records its own")?;
                options.model = Some(name);
            }
            None => {}
        }
        loading.check()?;
        let name = options.model.as_deref().ok_or_else(|| Error::invalid("neither a model nor an encoder is given"))?;
        // Before the model loads, which takes long.
        let raw = raw.to_reader()?;
        check_embed_paths(&raw, &out)?;

        let model = host.model_loader()(&ModelRequest { name, batch_size: options.batch_size, options: &loading })?;
        let has_default_settings = loading.has_default_settings();
        let pooling = Pooling::new(loading.pool_factor)?;
        options.loaded_model = model.library.map(|library| LoadedModel { library, has_default_settings, pooling });
        options.settings = model.settings;
        let warnings = forecast_cut_texts(&raw, &options, &model.count_long)?;
        host.announce.map_or(Ok(()), |announce| announce(Vec::new(), warnings))?;
        embed(raw, out, &options, model.encode.0)
    }
}
