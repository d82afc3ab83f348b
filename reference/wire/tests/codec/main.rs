//! The codecs: against the shared vectors, against themselves, and against hostile bytes.

mod memory;
mod properties;
mod settings;
mod vectors;

use busproof_wire::codec::{Algorithm, Codec, Compression, Format};

const FORMATS: [Format; 3] = [Format::Binary, Format::Protobuf, Format::MessagePack];
const ALGORITHMS: [Algorithm; 2] = [Algorithm::Gzip, Algorithm::Brotli];

fn plain(format: Format) -> Codec {
    Codec {
        format,
        ..Codec::default()
    }
}

fn compressing(algorithm: Algorithm) -> Codec {
    Codec {
        compression: Some(Compression::new(algorithm)),
        ..Codec::default()
    }
}

/// Whether a frame in the wrapper holds its inner frame as it is.
fn is_stored(frame: &[u8]) -> bool {
    frame[5] == 1
}
