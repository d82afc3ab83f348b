use std::io::{self, Read, Write};

use brotli::enc::{BrotliEncoderParams, StandardAlloc};
use brotli::{Allocator, BrotliDecompressStream, BrotliResult, BrotliState};
use flate2::{bufread::GzDecoder, write::GzEncoder};

use super::{CodecError, check_end};

/// Brotli's default, 11, is meant for files that are compressed once and read often.
const BROTLI_QUALITY: i32 = 4;
/// Room for the margin of Brotli's window, and for its largest table of bytes.
const BROTLI_SPARE_BYTES: usize = 32 * 1024;

/// How a frame is compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// One gzip member (RFC 1952).
    #[default]
    Gzip,
    /// A Brotli stream (RFC 7932), so with a window of at most 16 MiB.
    Brotli,
}

impl Algorithm {
    pub(super) fn id(self) -> u8 {
        match self {
            Self::Gzip => 1,
            Self::Brotli => 2,
        }
    }

    pub(super) fn from_id(id: u8) -> Option<Self> {
        [Self::Gzip, Self::Brotli]
            .into_iter()
            .find(|it| it.id() == id)
    }

    pub(super) fn compress(self, mut inner: &[u8]) -> io::Result<Vec<u8>> {
        let mut compressed = Vec::new();
        match self {
            Self::Gzip => {
                let mut encoder = GzEncoder::new(&mut compressed, flate2::Compression::default());
                encoder.write_all(inner)?;
                encoder.finish()?;
            }
            Self::Brotli => {
                let parameters = BrotliEncoderParams {
                    quality: BROTLI_QUALITY,
                    size_hint: inner.len(),
                    ..Default::default()
                };
                brotli::BrotliCompress(&mut inner, &mut compressed, &parameters)?;
            }
        }
        Ok(compressed)
    }

    /// Exactly `length` bytes from exactly `compressed`.
    pub(super) fn decompress(
        self,
        compressed: &[u8],
        length: usize,
    ) -> Result<Vec<u8>, CodecError> {
        // Data that is longer than announced shows in the spare byte, and is followed no further.
        let mut inner = vec![0; length + 1];
        let (written, rest) = match self {
            Self::Gzip => fill_from_gzip(compressed, &mut inner),
            Self::Brotli => fill_from_brotli(compressed, &mut inner),
        }
        .ok_or(CodecError::Corrupt(self))?;
        if written != length {
            return Err(CodecError::InnerLength);
        }
        check_end(rest)?;
        inner.truncate(length);
        Ok(inner)
    }
}

/// Decompresses until the first member ends or `output` is full. Gives the number of bytes written
/// and the input that is left.
fn fill_from_gzip<'a>(input: &'a [u8], output: &mut [u8]) -> Option<(usize, &'a [u8])> {
    let mut decoder = GzDecoder::new(input);
    let mut written = 0;
    while written < output.len() {
        match decoder.read(&mut output[written..]).ok()? {
            0 => break,
            count => written += count,
        }
    }
    Some((written, decoder.into_inner()))
}

/// As [`fill_from_gzip`]. The crate's reader would accept windows of a gigabyte, and would not say
/// where the stream ended.
fn fill_from_brotli<'a>(input: &'a [u8], output: &mut [u8]) -> Option<(usize, &'a [u8])> {
    let heap = StandardAlloc::default();
    let window = output.len().next_power_of_two();
    let mut state = BrotliState::new_strict(AtMost(window + BROTLI_SPARE_BYTES), heap, heap);
    state.set_initial_ring_buffer_size(window.try_into().ok()?);
    let (mut unread, mut read) = (input.len(), 0);
    let (mut room, mut written) = (output.len(), 0);
    let result = BrotliDecompressStream(
        &mut unread,
        &mut read,
        input,
        &mut room,
        &mut written,
        output,
        &mut 0,
        &mut state,
    );
    match result {
        BrotliResult::ResultSuccess | BrotliResult::NeedsMoreOutput => {
            Some((written, input.get(read..)?))
        }
        BrotliResult::NeedsMoreInput | BrotliResult::ResultFailure => None,
    }
}

/// Declines a longer buffer, which fails the stream. Brotli sizes its window by what a block
/// announces, so four bytes could otherwise claim 16 MiB, whatever the codec's limits.
struct AtMost(usize);

impl Allocator<u8> for AtMost {
    type AllocatedMemory = <StandardAlloc as Allocator<u8>>::AllocatedMemory;

    fn alloc_cell(&mut self, length: usize) -> Self::AllocatedMemory {
        StandardAlloc::default().alloc_cell(if length <= self.0 { length } else { 0 })
    }

    fn free_cell(&mut self, _: Self::AllocatedMemory) {}
}
