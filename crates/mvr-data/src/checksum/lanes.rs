//! Hashes several messages at once, each in a lane of its own.

use std::io::Read;

use super::compress::{BLOCK_BYTES, Blocks, INITIAL, MOST_LANES, State};
use super::kernels::Choices;
use crate::error::Result;
use crate::format::names::Digest;

/// The size of all lanes' reads together, which stay in the L2 cache.
const READ_BYTES: usize = 256 << 10;
/// Smaller reads would cost more in system calls.
const SMALLEST_PIECE: usize = 32 << 10;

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
    state: State,
    buffer: Vec<u8>,
    /// The range of the buffer that is yet to be hashed.
    waiting: std::ops::Range<usize>,
}

impl<R: Read> Lane<R> {
    /// Reads the next piece, and pads the last. Returns false if the message has ended.
    fn refill(&mut self, piece_bytes: usize, messages: &mut impl Messages) -> Result<bool> {
        let Some(message) = &mut self.message else { return Ok(false) };
        let Some(reader) = &mut message.reader else { return Ok(false) };
        let size = message.unread.min(piece_bytes as u64) as usize;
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

/// Hashes all the messages, up to `width` at a time. A lane whose message ends takes the next.
pub(super) fn hash_in_lanes<M: Messages>(choices: &Choices, width: usize, messages: &mut M) -> Result<()> {
    let idle = || Lane::<M::Reader> { message: None, state: INITIAL, buffer: Vec::new(), waiting: 0..0 };
    let mut lanes: Vec<_> = std::iter::repeat_with(idle).take(width).collect();
    let piece_bytes = (READ_BYTES / width.next_power_of_two()).max(SMALLEST_PIECE);
    let mut has_more = true;
    loop {
        for lane in &mut lanes {
            while lane.waiting.is_empty() && !lane.refill(piece_bytes, messages)? {
                if let Some(ended) = lane.message.take() {
                    messages.finish(ended.number, Some(bytemuck::cast(lane.state.map(u32::to_be_bytes))))?;
                }
                let next = if has_more { messages.open_next()? } else { None };
                let Some((number, reader, length)) = next else {
                    has_more = false;
                    break;
                };
                lane.message = Some(Message { number, reader: Some(reader), length, unread: length });
                lane.state = INITIAL;
            }
        }
        if !has_more {
            lanes.retain(|lane| lane.message.is_some());
            // `ring` cannot resume from our state, so it is faster only for a message that has barely begun.
            let time = choices.of(lanes.len().max(1)).time;
            let is_barely_begun = |message: &Message<_>| message.unread as f64 * time > message.length as f64;
            for lane in lanes.extract_if(.., |lane| lane.message.as_ref().is_some_and(is_barely_begun)) {
                lane.message.map_or(Ok(()), |message| messages.finish(message.number, None))?;
            }
        }
        let Some(size) = lanes.iter().map(|lane| lane.waiting.len()).min() else { return Ok(()) };
        let (mut states, mut blocks) = ([INITIAL; MOST_LANES], [Blocks::default(); MOST_LANES]);
        for (at, lane) in lanes.iter().enumerate() {
            (states[at], blocks[at]) = (lane.state, lane.buffer[lane.waiting.start..][..size].as_chunks().0);
        }
        choices.of(lanes.len()).kernel.compress(&mut states[..lanes.len()], &blocks[..lanes.len()]);
        for (lane, state) in lanes.iter_mut().zip(states) {
            lane.state = state;
            lane.waiting.start += size;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use pulp::Arch;

    use super::super::hash::{InMemory, sha256};
    use super::super::kernels::{Choice, Kernel};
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
        for kernel in arches.into_iter().flat_map(|arch| Kernel::available(arch, matches!(arch, Arch::Scalar))) {
            // Slower than `ring` for the last two messages, so that some are handed back.
            let choices = Choices(std::array::from_fn(|index| Choice { kernel, time: 3.0 / (index + 1) as f64 }));
            let mut given = InMemory { messages: &messages, digests: Vec::new() };
            hash_in_lanes(&choices, width, &mut given).unwrap();
            assert!(given.digests.iter().copied().eq(messages.iter().map(|message| sha256(message))), "{kernel:?}");
        }
    }

    #[test]
    fn every_length_around_the_edges_of_blocks_and_pieces_matches_ring() {
        let piece = SMALLEST_PIECE;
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
