//! Fetches many parts of files at once, and neighbours in one request.

use std::collections::{HashMap, HashSet};

use arrow_buffer::Buffer;
use mvr_data::Result;
use mvr_data::checksum::sha256;
use mvr_data::format::names::Digest;
use mvr_data::storage::Part;

use super::checked::CheckedFiles;
use crate::parallel::in_parallel;

/// Parts are small, so their time goes into waiting for replies.
const REQUESTS_AT_ONCE: usize = 32;
/// A gap of this many bytes is fetched sooner than another request is answered.
const WIDEST_GAP: u64 = 64 << 10;
/// The most bytes of joined parts. They pass through memory.
const MOST_JOINED_BYTES: u64 = 16 << 20;

/// Groups the parts that one request is to fetch, each once.
fn join_neighbours<'a, 'p>(mut parts: Vec<&'a Part<'p>>) -> Vec<Vec<&'a Part<'p>>> {
    let mut digests = HashSet::new();
    parts.retain(|part| digests.insert(part.digest));
    parts.sort_unstable_by_key(|part| (part.path, part.range.start));
    let mut groups: Vec<Vec<&Part<'_>>> = Vec::new();
    for part in parts {
        let joins = |group: &&mut Vec<&Part<'_>>| {
            let (first, last) = (group[0], group[group.len() - 1]);
            let is_near = part.range.start.checked_sub(last.range.end).is_some_and(|gap| gap <= WIDEST_GAP);
            part.path == first.path && is_near && part.range.end - first.range.start <= MOST_JOINED_BYTES
        };
        match groups.last_mut().filter(joins) {
            Some(group) => group.push(part),
            None => groups.push(vec![part]),
        }
    }
    groups
}

/// Fetches parts, and gives them by their digests. `read_alone` gives one part, or says what is wrong with it.
pub(super) fn fetch_together(
    files: &CheckedFiles,
    parts: Vec<&Part<'_>>,
    read_alone: impl Fn(&Part<'_>) -> Result<Buffer> + Sync,
) -> Result<HashMap<Digest, Buffer>> {
    let fetched = in_parallel(REQUESTS_AT_ONCE, &join_neighbours(parts), |group| {
        let is_joined = group.len() > 1 && !files.server.ignores_ranges();
        let mut intact = if is_joined { fetch_joined(files, group)? } else { HashMap::new() };
        let read =
            |part: &&Part<'_>| Ok((part.digest, intact.remove(&part.digest).map_or_else(|| read_alone(part), Ok)?));
        group.iter().map(read).collect::<Result<Vec<_>>>()
    })?;
    Ok(fetched.into_iter().flatten().collect())
}

/// Fetches neighbours in one request, and gives those that came intact.
fn fetch_joined(files: &CheckedFiles, group: &[&Part<'_>]) -> Result<HashMap<Digest, Buffer>> {
    // Whoever else wants the first part waits, and then finds the others in the cache too.
    let _turn = files.cache.making_room(|| files.cache.start_file(&group[0].digest))?;
    let missing: Vec<_> = group.iter().filter(|part| files.at_hand(&part.digest).is_none()).collect();
    let mut intact = HashMap::new();
    let (Some(first), Some(last)) = (missing.first(), missing.last()) else { return Ok(intact) };
    let start = first.range.start;
    let joined = files.server.fetch_range(first.path, &(start..last.range.end))?;
    for part in missing {
        let bytes = joined.get((part.range.start - start) as usize..(part.range.end - start) as usize);
        if let Some(bytes) = bytes.filter(|bytes| sha256(bytes) == part.digest) {
            intact.insert(part.digest, files.put(&part.digest, bytes)?);
        }
    }
    Ok(intact)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_parts_of_one_file_are_joined_and_only_up_to_a_size() {
        let far = 20 + WIDEST_GAP + 1;
        let places = [
            ("a", 10..20),
            ("b", 20..30),
            ("a", 0..8),
            ("a", far..far + 1),
            ("a", far + 1..far + MOST_JOINED_BYTES + 1),
        ];
        let part = |((path, range), number)| Part { path, range, digest: [number; 32] };
        let parts: Vec<_> = places.into_iter().zip(0..).map(part).collect();
        let groups = join_neighbours(parts.iter().chain(&parts[..1]).collect());
        let numbers: Vec<Vec<_>> =
            groups.iter().map(|group| group.iter().map(|part| part.digest[0]).collect()).collect();
        assert_eq!(numbers, [vec![2, 0], vec![3], vec![4], vec![1]]);
    }
}
