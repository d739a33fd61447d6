//! Hashes several messages at once, for processors without SHA extensions.

use std::io::Read;

use pulp::Arch;

use super::compress::{BLOCK_BYTES, Compress, INITIAL, LaneCount, MOST_LANES, States};
use crate::error::Result;
use crate::format::names::Digest;

/// With fewer messages than this, `ring` is faster.
pub(super) const FEWEST_MESSAGES: usize = 3;
/// The size of one lane's read. All lanes' pieces together stay in the L2 cache.
const PIECE_BYTES: u64 = 32 << 10;

/// The instruction set to use, where lanes are the faster way. `MVR_DATA_SHA_LANES` asks for them anyway.
pub(super) fn best_arch() -> Option<Arch> {
    #[cfg(target_arch = "x86_64")]
    let lacks_extensions = !is_x86_feature_detected!("sha");
    #[cfg(not(target_arch = "x86_64"))]
    let lacks_extensions = false;
    let is_wanted = lacks_extensions || std::env::var_os("MVR_DATA_SHA_LANES").is_some();
    let arch = Arch::new();
    if is_wanted && arch.dispatch(LaneCount) >= FEWEST_MESSAGES { Some(arch) } else { None }
}

/// The source of the messages to hash, and the sink for their digests. A message is known by its number.
pub(super) trait Messages {
    type Reader: Read;

    /// The next message's number, bytes and length.
    fn open_next(&mut self) -> Result<Option<(usize, Self::Reader, u64)>>;
    /// Called after each read, with its size or its error.
    fn on_read(&mut self, number: usize, bytes: std::io::Result<u64>) -> Result<()>;
    /// Takes a message's digest. If there is none, the implementation must hash the message from its start.
    fn finish(&mut self, number: usize, digest: Option<Digest>) -> Result<()>;
}

struct Message<R> {
    number: usize,
    /// `None` once the last piece has been read.
    reader: Option<R>,
    length: u64,
    unread: u64,
}

struct Lane<R> {
    message: Option<Message<R>>,
    buffer: Vec<u8>,
    /// The range of the buffer that is yet to be hashed.
    waiting: std::ops::Range<usize>,
}

impl<R: Read> Lane<R> {
    /// Reads the next piece, and pads the last. Returns false if the message has ended.
    fn refill(&mut self, messages: &mut impl Messages) -> Result<bool> {
        let Some(message) = &mut self.message else { return Ok(false) };
        let Some(reader) = &mut message.reader else { return Ok(false) };
        let size = PIECE_BYTES.min(message.unread) as usize;
        self.buffer.resize(self.buffer.len().max(size + 2 * BLOCK_BYTES), 0);
        let read = reader.read_exact(&mut self.buffer[..size]);
        messages.on_read(message.number, read.and(Ok(size as u64)))?;
        message.unread -= size as u64;
        self.waiting = 0..size;
        if message.unread == 0 {
            // SHA-256's padding: a one bit, zeros, and the length in bits as 8 bytes.
            let end = (size + 9).next_multiple_of(BLOCK_BYTES);
            self.buffer[size..end].fill(0);
            self.buffer[size] = 0x80;
            self.buffer[end - 8..end].copy_from_slice(&message.length.wrapping_mul(8).to_be_bytes());
            message.reader = None;
            self.waiting = 0..end;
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
    let mut states: States = [[0; MOST_LANES]; 8];
    let mut has_more = true;
    loop {
        for (at, lane) in lanes.iter_mut().enumerate() {
            while lane.waiting.is_empty() && !lane.refill(messages)? {
                if let Some(ended) = lane.message.take() {
                    messages.finish(ended.number, Some(digest_in(&states, at)))?;
                }
                let next = if has_more { messages.open_next()? } else { None };
                let Some((number, reader, length)) = next else {
                    has_more = false;
                    break;
                };
                lane.message = Some(Message { number, reader: Some(reader), length, unread: length });
                for (word, initial) in states.iter_mut().zip(INITIAL) {
                    word[at] = initial;
                }
            }
        }
        if !has_more && lanes.iter().filter(|lane| lane.message.is_some()).count() < FEWEST_MESSAGES {
            // `ring` cannot resume from our state, so it is faster only for a message that has barely begun.
            for lane in &mut lanes {
                if let Some(barely_begun) = lane.message.take_if(|message| message.unread > message.length / 3 * 2) {
                    lane.waiting = 0..0;
                    messages.finish(barely_begun.number, None)?;
                }
            }
        }
        let busy = lanes.iter().enumerate().filter(|(_, lane)| lane.message.is_some());
        let Some((_, shortest)) = busy.clone().min_by_key(|(_, lane)| lane.waiting.len()) else { return Ok(()) };
        let size = shortest.waiting.len();
        // Idle lanes hash a copy, whose result is never read.
        let mut blocks = [shortest.buffer[shortest.waiting.clone()].as_chunks().0; MOST_LANES];
        for (at, lane) in busy {
            blocks[at] = lane.buffer[lane.waiting.start..][..size].as_chunks().0;
        }
        Compress { states: &mut states, blocks }.run(arch, lanes.len());
        for lane in &mut lanes {
            if lane.message.is_some() {
                lane.waiting.start += size;
            }
        }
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
        let arches = [
            Arch::Scalar,
            Arch::new(),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        ];
        for arch in arches {
            let mut given = InMemory { messages: &messages, digests: Vec::new() };
            hash_in_lanes(arch, width, &mut given).unwrap();
            assert!(given.digests.iter().copied().eq(messages.iter().map(|message| sha256(message))), "{arch:?}");
        }
    }

    #[test]
    fn every_length_around_the_edges_of_blocks_and_pieces_matches_ring() {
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
        fn any_number_of_unequal_messages_matches_ring(
            lengths in prop::collection::vec(prop_oneof![4 => 0usize..200, 1 => 0usize..300_000], 0..40),
            width in 1..=MOST_LANES,
        ) {
            check(&lengths, width);
        }
    }
}
