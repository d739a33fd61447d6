//! New packages from existing ones.

mod batched;
mod convert;
mod convert_options;
mod copy;
mod copy_raw;
#[cfg(test)]
mod doubt_tests;
mod drift;
pub(crate) mod embed;
mod id_list;
mod kept;
mod merge;
mod naming;
mod provenance;
mod recode;
mod sample;
#[cfg(test)]
mod sample_tests;
#[cfg(test)]
mod tests;
mod transform;
mod update;

pub use batched::{ChangeVectors, ObjectToChange};
pub use convert::{Converted, convert};
pub use convert_options::ConvertOptions;
pub(crate) use copy::{visit_embedded, visit_raw, visit_with_tokens};
pub(crate) use id_list::read_object_ids;
pub use merge::{MergeOptions, merge};
pub use naming::Naming;
pub use recode::Top10Kept;
pub(crate) use transform::transform_in_batches;
pub use transform::{TransformOptions, transform, transform_with_context};
