use super::{CodecError, Limit};

const MIB: usize = 1024 * 1024;
/// Lengths on the wire are signed 32-bit numbers, so no setting allows more.
const LONGEST: usize = i32::MAX as usize;

/// The most that a codec writes or reads. The defaults are AnyProtocol's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes in a frame, both inside and outside the compression wrapper. 64 MiB.
    pub frame_bytes: usize,
    /// Bytes in a body; no more than `frame_bytes`. 64 MiB.
    pub body_bytes: usize,
    /// The number of headers. 1024.
    pub headers: usize,
    /// Bytes of UTF-8 in all header names and values together. 1 MiB.
    pub header_bytes: usize,
    /// Bytes in the frame inside the compression wrapper. 64 MiB.
    pub decompressed_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            frame_bytes: 64 * MIB,
            body_bytes: 64 * MIB,
            headers: 1024,
            header_bytes: MIB,
            decompressed_bytes: 64 * MIB,
        }
    }
}

impl Limits {
    pub(super) fn check(&self, limit: Limit, size: usize) -> Result<(), CodecError> {
        self.admit(limit, size as u64).map(drop)
    }

    /// An announced size, if it is within the limit.
    pub(super) fn admit(&self, limit: Limit, size: u64) -> Result<usize, CodecError> {
        let allowed = LONGEST.min(match limit {
            Limit::Frame => self.frame_bytes,
            Limit::Body => self.body_bytes,
            Limit::Headers => self.headers,
            Limit::HeaderBytes => self.header_bytes,
            Limit::Decompressed => self.decompressed_bytes,
        }) as u64;
        if size > allowed {
            return Err(CodecError::TooLarge {
                limit,
                size,
                allowed,
            });
        }
        Ok(size as usize)
    }

    pub(super) fn problems(&self) -> Vec<String> {
        let (frame, body) = (self.frame_bytes, self.body_bytes);
        let mut problems = Vec::new();
        if !(1..=LONGEST).contains(&frame) {
            problems.push(format!(
                "the codec's `limits.frame_bytes` must be from 1 to {LONGEST}, not {frame}"
            ));
        }
        if body > frame {
            problems.push(format!(
                "the codec's `limits.body_bytes` ({body}) must not be above its `limits.frame_bytes` ({frame})"
            ));
        }
        problems
    }
}
