//! What a package holds but does not declare. No other module infers any of it.
//!
//! Version 1 names an encoding at the end of `vector.scoring`, describes the codes in place of the vectors, and keeps
//! int8's scales in the provenance. Packs and set-aside judgments have no description, and are known by their paths.

use serde_json::{Map, Value, json};

use crate::TableRole;
use crate::encoding::{Parameters, Quantization, TableEncoding};
use crate::error::{Error, Result};
use crate::names::EXTENSION_KEY;
use crate::numbers::{Dtype, Shape};
use crate::side_table::Inventory;
use crate::text::quoted;

/// The endings of a quantised package's scoring. A reader that cannot decode it then does not know the scoring.
const SCALED: &str = "/scaled-int8";
const SIGNS: &str = "/sign-bits";

/// A version 1 scoring without the ending that names an encoding.
pub(crate) fn bare_scoring(scoring: &str) -> &str {
    scoring.strip_suffix(SCALED).or(scoring.strip_suffix(SIGNS)).unwrap_or(scoring)
}

/// A table's encoding, from the keys of a version 1 manifest whose `vector` gives `stored` and `scoring`.
pub(crate) fn encoding(
    keys: &Map<String, Value>,
    stored: Shape,
    scoring: &str,
    role: TableRole,
) -> Result<TableEncoding> {
    match scoring.rfind('/').map(|slash| &scoring[slash..]) {
        None => Ok(TableEncoding::plain(stored)),
        Some(SIGNS) if stored.dtype == Dtype::U8 => {
            TableEncoding::quantized(Quantization::Binary, stored.dimension * 8, Parameters::new())
        }
        Some(SIGNS) => Err(Error::invalid("its scoring says that it holds sign bits, but its dtype is not uint8")),
        Some(SCALED) => {
            let scale = keys.get("extensions").map(|extensions| &extensions[EXTENSION_KEY]["scales"][role.name()]);
            let parameters = Parameters::from_iter(scale.map(|scale| ("scale".into(), scale.clone())));
            let encoding = TableEncoding::quantized(Quantization::Int8, stored.dimension, parameters)
                .map_err(|_| Error::invalid(format!("is quantised, but its manifest has lost the scale of {role}")))?;
            Ok(encoding.with_code_dtype(stored.dtype))
        }
        Some(unknown) => Err(Error::invalid(format!(
            "its scoring says that the vectors are encoded as {}, which this release cannot decode; a later one may",
            quoted(&unknown[1..])
        ))),
    }
}

/// Describes `base` and `query` in `keys` as version 1 does, which leaves nothing of an earlier encoding.
///
/// Returns false if version 1 cannot describe them. Then `keys` needs the declaration of version 2.
pub(crate) fn describe(keys: &mut Value, scoring: &str, [base, query]: &[TableEncoding; 2]) -> bool {
    if let Some(Value::Object(provenance)) = keys.pointer_mut(&format!("/extensions/{EXTENSION_KEY}")) {
        provenance.shift_remove("scales");
    }
    if base.quantization() != query.quantization() || base.stored() != query.stored() {
        return false;
    }
    let ending = match base.quantization() {
        // After a slash, a reader of version 1 expects an encoding.
        None if scoring.contains('/') => return false,
        None => "",
        Some(binary) if binary == Quantization::Binary => SIGNS,
        Some(int8) if int8 == Quantization::Int8 => {
            let provenance = &mut keys["extensions"][EXTENSION_KEY];
            if !provenance.is_object() {
                *provenance = json!({});
            }
            provenance["scales"] = json!({"base": base.parameters()["scale"], "query": query.parameters()["scale"]});
            SCALED
        }
        Some(_) => return false,
    };
    let vector = &mut keys["vector"];
    vector["dimension"] = base.stored().dimension.into();
    vector["dtype"] = base.stored().dtype.name().into();
    vector["scoring"] = format!("{scoring}{ending}").into();
    true
}

/// Whether a package has the side table without a description whose file or folder is `path`.
pub(crate) fn has_standalone(path: &str, inventory: &dyn Inventory) -> Result<bool> {
    Ok(inventory.exists(path)? || inventory.listed()?.contains_key(path))
}
