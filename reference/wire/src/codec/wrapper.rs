//! `APCZ`, four bytes (version, flags, algorithm, zero), the lengths of the inner frame and of the
//! payload as unsigned 64-bit little-endian numbers, and the payload.

use bytes::{Buf, BufMut, Bytes};

use super::{Algorithm, CodecError, Limit, Limits, Part, VERSION};
use super::{check_end, check_version, take};

pub(super) const MAGIC: &[u8] = b"APCZ";
const HEADER_BYTES: usize = 24;
const COMPRESSED: u8 = 0;
const STORED: u8 = 1;

/// Puts a wrapper around every frame, and compresses those for which it pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    /// What is written. Either algorithm is read.
    pub algorithm: Algorithm,
    /// A shorter frame is stored as it is. 256.
    pub min_bytes: usize,
    /// A frame that shrinks by a higher factor is stored as it is when written, and refused when
    /// read, so that few bytes cannot claim much memory. 100.
    pub max_ratio: u32,
}

impl Compression {
    /// Compression with AnyProtocol's thresholds.
    pub const fn new(algorithm: Algorithm) -> Self {
        Self {
            algorithm,
            min_bytes: 256,
            max_ratio: 100,
        }
    }

    pub(super) fn wrap(&self, inner: &[u8], limits: &Limits) -> Result<Bytes, CodecError> {
        limits.check(Limit::Decompressed, inner.len())?;
        let compressed = (inner.len() >= self.min_bytes)
            .then(|| self.algorithm.compress(inner).ok())
            .flatten()
            .filter(|compressed| compressed.len() < inner.len())
            .filter(|compressed| self.check_ratio(inner.len(), compressed.len()).is_ok());
        let (flags, payload) = match &compressed {
            Some(compressed) => (COMPRESSED, compressed.as_slice()),
            None => (STORED, inner),
        };
        limits.check(Limit::Frame, HEADER_BYTES + payload.len())?;

        let mut frame = Vec::with_capacity(HEADER_BYTES + payload.len());
        frame.put_slice(MAGIC);
        frame.put_slice(&[VERSION, flags, self.algorithm.id(), 0]);
        frame.put_u64_le(inner.len() as u64);
        frame.put_u64_le(payload.len() as u64);
        frame.put_slice(payload);
        Ok(frame.into())
    }

    /// The inner frame. Every announced length is checked before anything is allocated.
    pub(super) fn open(&self, mut frame: Bytes, limits: &Limits) -> Result<Bytes, CodecError> {
        if !frame.starts_with(MAGIC) {
            return Err(CodecError::MissingWrapper);
        }
        let mut header = take(&mut frame, HEADER_BYTES, Part::Wrapper)?;
        header.advance(MAGIC.len());
        let [version, flags, id, reserved] = header.get_u32().to_be_bytes();
        let (inner_length, payload_length) = (header.get_u64_le(), header.get_u64_le());

        check_version(version)?;
        let unknown = |field, value| CodecError::WrapperField { field, value };
        if ![COMPRESSED, STORED].contains(&flags) {
            return Err(unknown("flags", flags));
        }
        let algorithm = Algorithm::from_id(id).ok_or(unknown("algorithm", id))?;
        if reserved != 0 {
            return Err(unknown("reserved", reserved));
        }
        let inner_length = limits.admit(Limit::Decompressed, inner_length)?;
        limits.check(Limit::Frame, inner_length)?;
        let payload_length = usize::try_from(payload_length).unwrap_or(usize::MAX);
        let payload = take(&mut frame, payload_length, Part::Payload)?;
        check_end(&frame)?;

        match flags {
            STORED if payload_length == inner_length => Ok(payload),
            STORED => Err(CodecError::InnerLength),
            _ => {
                self.check_ratio(inner_length, payload_length)?;
                Ok(algorithm.decompress(&payload, inner_length)?.into())
            }
        }
    }

    fn check_ratio(&self, inner: usize, compressed: usize) -> Result<(), CodecError> {
        let (inner, compressed, allowed) = (inner as u64, compressed as u64, self.max_ratio);
        if inner > compressed.saturating_mul(allowed.into()) {
            return Err(CodecError::RatioTooHigh {
                inner,
                compressed,
                allowed,
            });
        }
        Ok(())
    }
}
