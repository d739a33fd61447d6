//! Whether another package's queries lie in the space of the objects, as far as the manifests say.

use mvr_data::text::quoted;
use mvr_data::{DataReader, Doubt, Notice, Provenance};

/// Settings that change which vectors there are, and not what they mean.
const SHAPE_SETTINGS: [&str; 3] = ["document_length", "query_length", "pool_factor"];

pub(super) fn doubt_unlike_queries(objects: &DataReader, queries: &DataReader) -> Option<Notice> {
    let evidence = difference(&Provenance::of(objects.manifest()), &Provenance::of(queries.manifest()))?;
    let message =
        format!("{evidence}, so the scores would mean nothing; take queries that were made as the objects were");
    Some(Notice::new(Doubt::ModelsDiffer, message).in_file(queries.root_path()))
}

fn difference(of_objects: &Provenance, of_queries: &Provenance) -> Option<String> {
    if let (Some(object_model), Some(query_model)) = (&of_objects.model, &of_queries.model)
        && object_model != query_model
    {
        return Some(format!(
            "the queries come from the model {}, and the objects from {}",
            quoted(query_model),
            quoted(object_model)
        ));
    }
    for (key, for_objects) in
        of_objects.settings.iter().flatten().filter(|(key, _)| !SHAPE_SETTINGS.contains(&key.as_str()))
    {
        if let Some(for_queries) = of_queries.settings.as_ref().and_then(|settings| settings.get(key))
            && for_queries != for_objects
        {
            return Some(format!(
                "the queries' model has the {key} {for_queries}, and that of the objects {for_objects}"
            ));
        }
    }
    let functions_on_queries = |provenance: &Provenance| {
        let mut steps = provenance.transforms.clone();
        steps.retain(|step| step["roles"].as_array().is_some_and(|roles| roles.contains(&"query".into())));
        steps
    };
    (functions_on_queries(of_objects) != functions_on_queries(of_queries))
        .then(|| "the two packages' queries have not gone through the same functions".into())
}

#[cfg(test)]
mod tests {
    use mvr_data::Manifest;
    use serde_json::{Value, json};

    use super::*;

    fn provenance(record: Value) -> Provenance {
        Provenance::of(&Manifest::raw("toy").unwrap().with_key("extensions", json!({"mvr-data": record})).unwrap())
    }

    #[test]
    fn a_model_a_revision_or_a_function_moves_the_space_and_a_length_does_not() {
        let objects = provenance(json!({"model": "m", "settings": {"revision": "1", "query_length": 32}}));
        for (queries, evidence) in [
            (json!({"model": "other"}), Some("model \"other\"")),
            (json!({"model": "m", "settings": {"revision": "2"}}), Some("revision \"2\"")),
            (json!({"model": "m", "transforms": [{"function": "whiten", "roles": ["query"]}]}), Some("functions")),
            (json!({"model": "m", "settings": {"revision": "1", "query_length": 64}}), None),
        ] {
            let found = difference(&objects, &provenance(queries));
            assert_eq!(found.is_some(), evidence.is_some(), "{found:?}");
            assert!(found.unwrap_or_default().contains(evidence.unwrap_or_default()));
        }
    }
}
