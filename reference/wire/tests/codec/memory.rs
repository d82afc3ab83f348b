//! What decoding allocates, as counted by the allocator.

use busproof_wire::codec::{Algorithm, Codec, CodecError, Compression, Format, Limit};
use busproof_wire::{Bytes, Envelope, Headers};

use crate::{ALGORITHMS, FORMATS, compressing, plain};

const KIB: u64 = 1024;
/// More than a decompressor needs for its tables.
const WORKSPACE: u64 = 256 * KIB;

/// The result, and the most bytes that were held at once.
fn measured(codec: Codec, frame: impl Into<Bytes>) -> (Result<Envelope, CodecError>, u64) {
    let (mut frame, mut result) = (Some(frame.into()), None);
    let used = allocation_counter::measure(|| result = frame.take().map(|it| codec.decode(it)));
    (result.unwrap(), used.bytes_max)
}

fn wrapped(algorithm: u8, announced: u64, payload: &[u8]) -> Vec<u8> {
    let lengths = [announced, payload.len() as u64].map(u64::to_le_bytes);
    [
        b"APCZ\x01\0",
        &[algorithm, 0][..],
        lengths.as_flattened(),
        payload,
    ]
    .concat()
}

#[test]
fn body_and_header_text_are_not_copied() {
    let headers = Headers::from_iter([("name", "v".repeat(100_000))]);
    let envelope = Envelope::new(headers, vec![0; 1 << 20]);
    let mut storing = compressing(Algorithm::Gzip);
    storing.compression.as_mut().unwrap().min_bytes = usize::MAX;
    for codec in FORMATS.map(plain).into_iter().chain([storing]) {
        let (decoded, peak) = measured(codec, codec.encode(&envelope).unwrap());
        assert!(decoded.unwrap() == envelope);
        assert!(peak < KIB, "{codec:?}: {peak}");
    }
}

#[test]
fn announced_counts_and_lengths_cost_nothing_even_without_limits() {
    let frames: [(Format, &[u8]); 7] = [
        (Format::Binary, b"CLNK\x01\xff\xff\xff\x7f"),
        (Format::Binary, b"CLNK\x01\x01\0\0\0\xff\xff\xff\x7f"),
        (Format::Binary, b"CLNK\x01\0\0\0\0\0\0\0\x01"),
        (Format::Protobuf, b"\x08\x01\x1a\x80\x80\x80\x08"),
        (Format::MessagePack, b"\x93\x01\xdf\x7f\xff\xff\xff"),
        (Format::MessagePack, b"\x93\x01\x81\xdb\x7f\xff\xff\xff"),
        (Format::MessagePack, b"\x93\x01\x80\xc6\x01\0\0\0"),
    ];
    for (format, frame) in frames {
        let mut codec = plain(format);
        (codec.limits.headers, codec.limits.header_bytes) = (usize::MAX, usize::MAX);
        let (decoded, peak) = measured(codec, frame);
        assert!(decoded.is_err() && peak < KIB, "{frame:?}: {peak}");
    }
}

#[test]
fn millions_of_empty_map_entries_are_counted_and_not_kept() {
    let (decoded, peak) = measured(plain(Format::Protobuf), b"\x12\0".repeat(2_000_000));
    assert!(matches!(
        decoded,
        Err(CodecError::TooLarge {
            limit: Limit::Headers,
            ..
        })
    ));
    assert!(peak < KIB, "{peak}");
}

#[test]
fn a_million_nested_groups_do_not_overflow_the_stack() {
    let (decoded, peak) = measured(plain(Format::Protobuf), vec![0x23; 1_000_000]);
    assert!(matches!(decoded, Err(CodecError::Protobuf(_))));
    assert!(peak < KIB, "{peak}");
}

/// In quadratic time, so many in the worst order would hold the test up for minutes.
#[test]
fn each_header_costs_a_fixed_amount() {
    const COUNT: u32 = 200_000;
    let mut frame = [&b"CLNK\x01"[..], &COUNT.to_le_bytes()].concat();
    for number in (0..COUNT).rev() {
        frame.extend(format!("\x06\0\0\0{number:06}\0\0\0\0").bytes());
    }
    frame.extend([0; 4]);
    let roomy = |format| {
        let mut codec = plain(format);
        (codec.limits.headers, codec.limits.header_bytes) = (usize::MAX, usize::MAX);
        codec
    };
    let envelope = roomy(Format::Binary).decode(frame.into()).unwrap();
    for codec in FORMATS.map(roomy) {
        let (decoded, peak) = measured(codec, codec.encode(&envelope).unwrap());
        assert_eq!(decoded.unwrap().headers.len(), COUNT as usize);
        assert!(peak < 256 * u64::from(COUNT), "{codec:?}: {peak}");
    }
}

#[test]
fn a_bomb_is_refused_whether_or_not_it_admits_its_size() {
    const SIZE: u64 = 4 << 20;
    for algorithm in ALGORITHMS {
        let mut maker = compressing(algorithm);
        maker.compression = Some(Compression {
            max_ratio: u32::MAX,
            ..Compression::new(algorithm)
        });
        let bomb = maker
            .encode(&Envelope::new(Headers::new(), vec![0; SIZE as usize]))
            .unwrap();
        let (id, payload) = (bomb[6], &bomb[24..]);
        for announced in [SIZE, u64::MAX, 100] {
            let (decoded, peak) = measured(compressing(algorithm), wrapped(id, announced, payload));
            assert_eq!(decoded.unwrap_err().is_too_large(), announced != 100);
            assert!(peak < WORKSPACE, "{algorithm:?}, {announced}: {peak}");
        }
    }
}

#[test]
fn a_brotli_header_cannot_claim_a_large_window() {
    // Each announces an uncompressed block of 16 MiB, in a window of 16 MiB and of 1 GiB.
    for header in [&b"\xcf\xff\xff\xff"[..], b"\x11\x1e\xff\xff\xff\x03"] {
        let frame = wrapped(2, 13, &[header, &[0; 64]].concat());
        let (decoded, peak) = measured(compressing(Algorithm::Brotli), frame);
        assert_eq!(decoded, Err(CodecError::Corrupt(Algorithm::Brotli)));
        assert!(peak < WORKSPACE, "{peak}");
    }
}

#[test]
fn decompressing_takes_at_most_three_times_the_inner_frame() {
    let body = String::from_iter((0..100_000).map(|number| format!("{number},")));
    let envelope = Envelope::new(Headers::new(), body);
    for codec in ALGORITHMS.map(compressing) {
        let (decoded, peak) = measured(codec, codec.encode(&envelope).unwrap());
        assert!(decoded.unwrap() == envelope);
        let length = envelope.body.len() as u64;
        assert!(
            (length..3 * length + WORKSPACE).contains(&peak),
            "{codec:?}: {peak}"
        );
    }
}
