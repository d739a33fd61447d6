//! npz archives: one array an object, or one array of all with its lengths or mask.

use std::path::Path;

use mvr_data::internal::text::{listed, numeric_order};
use mvr_data::{Error, Result};

use super::arrays::{check_lengths, read_masked, read_one, read_padded, read_with_lengths};
use super::sink::TableSink;
use crate::source::lists::{array_lengths, visit_array_ids};
use crate::source::npy::Archive;

pub(super) fn read(archive: &mut Archive, path: &Path, sink: &mut TableSink<'_, '_>) -> Result<()> {
    let keys = archive.keys.clone();
    let find = |names: &[&str]| keys.iter().position(|key| names.contains(&key.to_lowercase().as_str()));
    let (ids, lengths) = (find(&["ids", "doc_ids", "query_ids"]), find(&["lengths", "doclens", "lens"]));
    let mask = find(&["mask", "masks", "attention_mask"]);
    let count = find(&["n", "count"]).filter(|&at| archive.array(at).is_ok_and(|array| array.shape.len() < 2));
    let mut members: Vec<_> = (0..keys.len()).filter(|&at| ![ids, lengths, mask, count].contains(&Some(at))).collect();

    let stem = |at: usize| keys[at].trim_end_matches(|c: char| c.is_ascii_digit());
    let is_series =
        members.iter().all(|&at| stem(at) == stem(members[0]) && stem(at) != keys[at] && !stem(at).is_empty());
    // Digits alone are positions only if they count the arrays. As IDs they keep the order they were saved in.
    let is_counted = members.iter().all(|&at| keys[at].parse().is_ok_and(|number: usize| number < members.len()));
    if is_series || is_counted {
        members.sort_by_cached_key(|&at| numeric_order(&keys[at]));
    }
    let is_anonymous = members.iter().all(|&at| stem(at) == "arr_");

    let mut own = Vec::new();
    if let Some(at) = ids.filter(|_| sink.ids.given_count().is_none()) {
        visit_array_ids(&archive.array(at)?, |_, id| {
            own.push(id.to_owned());
            Ok(())
        })?;
    }
    let listed_ids = own.len();
    sink.ids.saved_beside = own.into();
    let before = sink.ids.objects;
    match members[..] {
        [only] if lengths.is_some() || mask.is_some() || archive.array(only)?.shape.len() == 3 => {
            let array = [archive.array(only)?];
            match (lengths, mask) {
                (Some(at), _) => {
                    let (list, lengths) =
                        archive.array(at).and_then(|list| Ok((list.path.clone(), array_lengths(&list)?)))?;
                    check_lengths(&array, &lengths, &list)?;
                    read_with_lengths(&array, &lengths, sink)?;
                }
                (_, Some(at)) => read_masked(&array, &[archive.array(at)?], sink)?,
                _ => read_padded(&array[0], sink)?,
            }
        }
        _ if lengths.is_some() || mask.is_some() => {
            let message = format!(
                "holds lengths or a mask, so it must hold one array of vectors; its keys are {}",
                listed(&keys)
            );
            return Err(Error::invalid(message).in_file(path));
        }
        _ => {
            for at in members {
                let key = Some(keys[at].as_str()).filter(|_| listed_ids == 0 && !is_anonymous);
                read_one(&archive.array(at)?, key, sink)?;
            }
        }
    }
    let objects = sink.ids.objects - before;
    if listed_ids > 0 && listed_ids != objects {
        return Err(Error::invalid(format!("holds {listed_ids} IDs and {objects} objects")).in_file(path));
    }
    Ok(())
}
