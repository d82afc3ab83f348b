use busproof_wire::codec::{Codec, CodecError, Compression, Format, Limits};
use busproof_wire::{Envelope, Headers};

use crate::{ALGORITHMS, FORMATS, compressing, is_stored, plain};

#[test]
fn the_defaults_are_anyprotocols() {
    let limits = Limits {
        frame_bytes: 67_108_864,
        body_bytes: 67_108_864,
        headers: 1024,
        header_bytes: 1_048_576,
        decompressed_bytes: 67_108_864,
    };
    let codec = Codec::default();
    assert_eq!(
        (codec.format, codec.compression, codec.limits),
        (Format::Binary, None, limits)
    );
    assert_eq!(codec.problems(), [""; 0]);
}

#[test]
fn every_bad_setting_is_named() {
    let mut codec = compressing(ALGORITHMS[0]);
    codec.limits.frame_bytes = 0;
    codec.compression.as_mut().unwrap().max_ratio = 0;
    let [frame, body, ratio] = &codec.problems()[..] else {
        panic!("{:?}", codec.problems());
    };
    assert!(
        frame.contains("frame_bytes") && body.contains("body_bytes") && ratio.contains("max_ratio")
    );
}

#[test]
fn a_blank_name_is_not_written() {
    let envelope = Envelope::new(Headers::from_iter([(" ", "v")]), "");
    for format in FORMATS {
        assert_eq!(plain(format).encode(&envelope), Err(CodecError::BlankName));
    }
}

#[test]
fn a_frame_is_compressed_only_if_it_is_long_and_shrinks_within_the_ratio() {
    const OVERHEAD: usize = 13;
    let noise = (0..20u8).flat_map(|n| hex::decode(&*busproof_wire::derived_id(&[&[n]])).unwrap());
    let cases = [
        (vec![0; 255 - OVERHEAD], true),
        (vec![0; 256 - OVERHEAD], false),
        (noise.collect(), true),
        (vec![0; 100_000], true),
    ];
    for algorithm in ALGORITHMS {
        let codec = compressing(algorithm);
        for (body, stored) in &cases {
            let envelope = Envelope::new(Headers::new(), body.clone());
            let frame = codec.encode(&envelope).unwrap();
            assert_eq!(
                is_stored(&frame),
                *stored,
                "{algorithm:?}, {} bytes",
                body.len()
            );
            assert_eq!(codec.decode(frame), Ok(envelope));
        }
    }
}

#[test]
fn a_higher_ratio_must_be_allowed_at_both_ends() {
    // The frame is then just longer than Brotli's window.
    let envelope = Envelope::new(Headers::new(), vec![7; 4 << 20]);
    for algorithm in ALGORITHMS {
        let mut generous = compressing(algorithm);
        generous.compression = Some(Compression {
            max_ratio: u32::MAX,
            ..Compression::new(algorithm)
        });
        let frame = generous.encode(&envelope).unwrap();
        let refusal = compressing(algorithm).decode(frame.clone()).err();
        assert!(matches!(refusal, Some(CodecError::RatioTooHigh { .. })));
        assert!(generous.decode(frame).unwrap() == envelope);
    }
}
