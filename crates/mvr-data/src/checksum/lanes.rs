//! Hashes several messages at once, for processors without SHA extensions.

use std::io::Read;

use pulp::Arch;

use super::compress::{BLOCK_BYTES, Compress, INITIAL, LaneCount, MOST_LANES, States};
use crate::error::Result;
use crate::format::names::Digest;

/// With fewer messages than this, the library is faster.
pub(super) const FEWEST: usize = 3;
/// All lanes' pieces together stay in the second cache.
const PIECE_BYTES: u64 = 32 << 10;

/// The instruction set to use, where lanes are the faster way. `MVR_DATA_SHA_LANES` asks for them anyway.
pub(super) fn best_arch() -> Option<Arch> {
    #[cfg(target_arch = "x86_64")]
    let lacks_extensions = !is_x86_feature_detected!("sha");
    #[cfg(not(target_arch = "x86_64"))]
    let lacks_extensions = false;
    let is_wanted = lacks_extensions || std::env::var_os("MVR_DATA_SHA_LANES").is_some();
    Some(Arch::new()).filter(|arch| is_wanted && arch.dispatch(LaneCount) >= FEWEST)
}

/// Gives messages, and takes their digests. A message is known by its number.
pub(super) trait Messages {
    type Reader: Read;

    /// The next message's number, bytes and length.
    fn open_next(&mut self) -> Result<Option<(usize, Self::Reader, u64)>>;
    /// Hears how each read went.
    fn on_read(&mut self, number: usize, bytes: std::io::Result<u64>) -> Result<()>;
    /// Without a digest, the message is left to be hashed from its start by the library.
    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()>;
}

struct Message<R> {
    number: usize,
    /// Until the last piece is read.
    reader: Option<R>,
    length: u64,
    unread: u64,
}

struct Lane<R> {
    message: Option<Message<R>>,
    buffer: Vec<u8>,
    /// The part of the buffer that is yet to be hashed.
    waiting: std::ops::Range<usize>,
}

impl<R: Read> Lane<R> {
    /// Reads the next piece, and pads the last. False if the message has ended.
    fn refill(&mut self, messages: &mut impl Messages) -> Result<bool> {
        let Some(Message { number, reader: slot @ Some(_), length, unread }) = &mut self.message else {
            return Ok(false);
        };
        let size = PIECE_BYTES.min(*unread) as usize;
        self.buffer.resize(self.buffer.len().max(size + 2 * BLOCK_BYTES), 0);
        let read = slot.iter_mut().try_for_each(|reader| reader.read_exact(&mut self.buffer[..size]));
        messages.on_read(*number, read.map(|()| size as u64))?;
        (*unread, self.waiting) = (*unread - size as u64, 0..size);
        if *unread == 0 {
            let end = (size + 9).next_multiple_of(BLOCK_BYTES);
            self.buffer[size..end].fill(0);
            self.buffer[size] = 0x80;
            self.buffer[end - 8..end].copy_from_slice(&length.wrapping_mul(8).to_be_bytes());
            (*slot, self.waiting) = (None, 0..end);
        }
        Ok(true)
    }
}

fn digest_in(states: &States, lane: usize) -> Digest {
    bytemuck::cast(states.each_ref().map(|word| word[lane].to_be_bytes()))
}

/// Hashes all the messages, up to `width` at a time. A lane whose message ends takes the next.
pub(super) fn hash_in_lanes<M: Messages>(arch: Arch, width: usize, messages: &mut M) -> Result<()> {
    let idle = || Lane::<M::Reader> { message: None, buffer: Vec::new(), waiting: 0..0 };
    let mut lanes: Vec<_> = std::iter::repeat_with(idle).take(width.min(arch.dispatch(LaneCount))).collect();
    let (mut states, mut has_more): (States, _) = ([[0; MOST_LANES]; 8], true);
    loop {
        for (at, lane) in lanes.iter_mut().enumerate() {
            while lane.waiting.is_empty() && !lane.refill(messages)? {
                if let Some(ended) = lane.message.take() {
                    messages.finish(ended.number, Some(digest_in(&states, at)))?;
                }
                let Some((number, reader, length)) = has_more.then(|| messages.open_next()).transpose()?.flatten()
                else {
                    has_more = false;
                    break;
                };
                lane.message = Some(Message { number, reader: Some(reader), length, unread: length });
                states.iter_mut().zip(INITIAL).for_each(|(word, initial)| word[at] = initial);
            }
        }
        if !has_more && lanes.iter().filter(|lane| lane.message.is_some()).count() < FEWEST {
            // The library cannot take a state over, so it is the faster way only for what has barely begun.
            for lane in &mut lanes {
                if let Some(young) = lane.message.take_if(|message| message.unread > message.length / 3 * 2) {
                    lane.waiting = 0..0;
                    messages.finish(young.number, None)?;
                }
            }
        }
        let busy = lanes.iter().enumerate().filter(|(_, lane)| lane.message.is_some());
        let Some((_, shortest)) = busy.clone().min_by_key(|(_, lane)| lane.waiting.len()) else { return Ok(()) };
        let size = shortest.waiting.len();
        // Idle lanes hash a copy, whose result is never read.
        let mut blocks = [shortest.buffer[shortest.waiting.clone()].as_chunks().0; MOST_LANES];
        busy.for_each(|(at, lane)| blocks[at] = lane.buffer[lane.waiting.start..][..size].as_chunks().0);
        Compress { states: &mut states, blocks }.run(arch, lanes.len());
        lanes.iter_mut().filter(|lane| lane.message.is_some()).for_each(|lane| lane.waiting.start += size);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::hash::{InMemory, sha256};
    use super::*;

    fn check(lengths: &[usize], width: usize) {
        let message =
            |(at, length): (usize, &usize)| (0..*length).map(|byte| (byte * 31 + at * 7 + byte / 251) as u8).collect();
        let owned: Vec<Vec<u8>> = lengths.iter().enumerate().map(message).collect();
        let messages: Vec<_> = owned.iter().map(Vec::as_slice).collect();
        let mut arches = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        arches.extend(pulp::x86::V3::try_new().map(Arch::V3));
        for arch in arches {
            let mut given = InMemory::new(&messages);
            hash_in_lanes(arch, width, &mut given).unwrap();
            assert!(given.digests.iter().copied().eq(messages.iter().map(|message| sha256(message))), "{arch:?}");
        }
    }

    #[test]
    fn every_length_around_the_edges_of_blocks_and_pieces_matches_the_library() {
        let piece = PIECE_BYTES as usize;
        check(
            &(0..300).chain(piece - 130..piece + 130).chain(2 * piece - 2..2 * piece + 2).collect::<Vec<_>>(),
            MOST_LANES,
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(7), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_number_of_unequal_messages_matches_the_library(
            lengths in prop::collection::vec(prop_oneof![4 => 0usize..200, 1 => 0usize..300_000], 0..40),
            width in 1..=MOST_LANES,
        ) {
            check(&lengths, width);
        }
    }
}
