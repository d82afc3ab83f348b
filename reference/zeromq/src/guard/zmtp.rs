//! As much of ZMTP 3 framing as the guard needs.

use bytes::{BufMut, Bytes};

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

/// The most that a command or a subscription may take.
pub(super) const MAX_COMMAND_BYTES: u64 = 8 << 10;

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    flags: u8,
    pub length: u64,
}

impl Header {
    /// How many bytes a header takes that starts with `flags`.
    pub fn size(flags: u8) -> usize {
        if flags & LONG == 0 { 2 } else { 9 }
    }

    /// None unless `bytes` starts with a whole header. Also returns its size.
    pub fn parse(bytes: &[u8]) -> Option<(Self, usize)> {
        let flags = *bytes.first()?;
        let digits = bytes.get(1..Self::size(flags))?;
        let length = digits
            .iter()
            .fold(0, |length, digit| length << 8 | u64::from(*digit));
        Some((Self { flags, length }, Self::size(flags)))
    }

    pub fn has_more(self) -> bool {
        self.flags & MORE != 0
    }

    pub fn is_command(self) -> bool {
        self.flags & COMMAND != 0
    }

    pub fn is_valid(self) -> bool {
        self.flags & !(MORE | LONG | COMMAND) == 0 && !(self.is_command() && self.has_more())
    }
}

pub(super) fn put_header(out: &mut impl BufMut, length: usize, more: bool) {
    put_flagged(out, if more { MORE } else { 0 }, length);
}

pub(super) fn put_frame(out: &mut impl BufMut, body: &[u8], more: bool) {
    put_header(out, body.len(), more);
    out.put_slice(body);
}

pub(super) fn command(parts: &[&[u8]]) -> Bytes {
    whole_frame(COMMAND, parts)
}

/// The message with which a SUB asks for every channel that starts with `topic`.
pub(crate) fn subscription(topic: &[u8]) -> Bytes {
    whole_frame(0, &[&[1], topic])
}

fn whole_frame(flags: u8, parts: &[&[u8]]) -> Bytes {
    let (mut frame, body) = (Vec::new(), parts.concat());
    put_flagged(&mut frame, flags, body.len());
    frame.extend(body);
    frame.into()
}

fn put_flagged(out: &mut impl BufMut, flags: u8, length: usize) {
    match u8::try_from(length) {
        Ok(length) => out.put_slice(&[flags, length]),
        Err(_) => {
            out.put_u8(flags | LONG);
            out.put_u64(length as u64);
        }
    }
}
