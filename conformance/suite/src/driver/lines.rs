//! JSON values, one a line, over a socket.

use futures_util::StreamExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};

use super::DriverError;

pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

pub(super) struct Reader(FramedRead<OwnedReadHalf, LinesCodec>);
pub(super) struct Writer(OwnedWriteHalf);

pub(super) fn split(stream: TcpStream) -> std::io::Result<(Reader, Writer)> {
    stream.set_nodelay(true)?;
    let (read, write) = stream.into_split();
    let codec = LinesCodec::new_with_max_length(MAX_LINE_BYTES);
    Ok((Reader(FramedRead::new(read, codec)), Writer(write)))
}

impl Reader {
    /// The next value, or none once the other side is gone. Cancelling it loses nothing.
    pub async fn next<T: DeserializeOwned>(&mut self) -> Result<Option<T>, DriverError> {
        let broken = |cause: &dyn std::fmt::Display| DriverError::Protocol(cause.to_string());
        match self.0.next().await {
            Some(Ok(line)) => serde_json::from_str(&line)
                .map_err(|error| broken(&error))
                .map(Some),
            Some(Err(LinesCodecError::Io(error)))
                if error.kind() != std::io::ErrorKind::InvalidData =>
            {
                Ok(None)
            }
            Some(Err(error)) => Err(broken(&error)),
            None => Ok(None),
        }
    }

    /// The next value, which the protocol requires.
    pub async fn expect<T: DeserializeOwned>(&mut self, what: &str) -> Result<T, DriverError> {
        let closed = || DriverError::Protocol(format!("the connection closed before {what}"));
        self.next().await?.ok_or_else(closed)
    }
}

impl Writer {
    pub async fn send(&mut self, value: &impl Serialize) -> std::io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }
}
