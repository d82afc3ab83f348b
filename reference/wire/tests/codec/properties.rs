use busproof_wire::codec::{Codec, CodecError, Compression, Limits};
use busproof_wire::{Envelope, Headers};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{ALGORITHMS, FORMATS};

/// In every header value, and so in no error.
const SECRET: &str = "s3cret";

fn codecs() -> impl Strategy<Value = Codec> {
    let compression =
        (select(&ALGORITHMS[..]), 0..300usize).prop_map(|(algorithm, min_bytes)| Compression {
            min_bytes,
            ..Compression::new(algorithm)
        });
    let parts = (select(&FORMATS[..]), proptest::option::of(compression));
    parts.prop_map(|(format, compression)| Codec {
        format,
        compression,
        ..Codec::default()
    })
}

fn envelopes() -> impl Strategy<Value = Envelope> {
    let value = ".{0,40}".prop_map(|text| format!("{SECRET}{text}"));
    let body = prop_oneof![vec(any::<u8>(), 0..400), vec(0..2u8, 0..3000)];
    (vec(("\\S.{0,12}", value), 0..20), body)
        .prop_map(|(headers, body)| Envelope::new(Headers::from_iter(headers), body))
}

fn tight_limits() -> impl Strategy<Value = Limits> {
    let sizes = (
        0..4000usize,
        0..4000usize,
        0..30usize,
        0..2000usize,
        0..4000usize,
    );
    sizes.prop_map(
        |(frame_bytes, body_bytes, headers, header_bytes, decompressed_bytes)| Limits {
            frame_bytes,
            body_bytes,
            headers,
            header_bytes,
            decompressed_bytes,
        },
    )
}

/// Whatever the bytes, they are an envelope that can be written again, or a discreet error.
fn check_decoding(codec: Codec, frame: Vec<u8>) -> Result<(), TestCaseError> {
    match codec.decode(frame.into()) {
        Ok(envelope) => prop_assert_eq!(codec.decode(codec.encode(&envelope)?)?, envelope),
        Err(error) => {
            let shown = format!("{error} {error:?}");
            prop_assert!(!shown.contains(SECRET), "{}", shown);
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn envelopes_come_back(codec in codecs(), envelope in envelopes()) {
        prop_assert_eq!(codec.decode(codec.encode(&envelope)?)?, envelope);
    }

    #[test]
    fn both_directions_have_the_same_limits(loose in codecs(), limits in tight_limits(), envelope in envelopes()) {
        let tight = Codec { limits, ..loose };
        let read = tight.decode(loose.encode(&envelope)?).map(drop);
        let written = tight.encode(&envelope).map(drop);
        prop_assert_eq!(read.is_ok(), written.is_ok());
        prop_assert!([read.err(), written.err()].iter().flatten().all(CodecError::is_too_large));
    }

    #[test]
    fn arbitrary_bytes_do_no_harm(codec in codecs(), kept in 0..25usize, noise in vec(any::<u8>(), 0..200)) {
        // Behind the start of a real frame, so that the noise gets past the first check.
        let start = codec.encode(&Envelope::new(Headers::new(), vec![0; 300]))?;
        check_decoding(codec, [&start[..kept], &noise].concat())?;
    }

    #[test]
    fn mutated_frames_do_no_harm(codec in codecs(), envelope in envelopes(), edits in vec(any::<(Index, u8)>(), 1..12)) {
        let frame = codec.encode(&envelope)?.to_vec();
        for (index, byte) in edits {
            let at = index.index(frame.len());
            let (before, after) = frame.split_at(at);
            check_decoding(codec, [before, &[byte], &after[1..]].concat())?;
            check_decoding(codec, [before, &[byte], after].concat())?;
            check_decoding(codec, before.to_vec())?;
        }
    }
}
