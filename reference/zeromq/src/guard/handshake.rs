//! Passes the greetings and READY commands between a peer and a socket, which judges them.

use bytes::Bytes;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};

use super::Hangup;
use super::zmtp::{self, Header, MAX_COMMAND_BYTES};

const GREETING_BYTES: usize = 64;
const MAJOR_VERSION: usize = 10;
const MECHANISM: std::ops::Range<usize> = 12..17;

/// With `as_publisher`, the peer is told that it has reached a PUB.
pub(crate) async fn relay(
    tcp: &mut TcpStream,
    pipe: &mut UnixStream,
    as_publisher: bool,
) -> Result<(), Hangup> {
    let mut greeting = [0; GREETING_BYTES];
    pipe.read_exact(&mut greeting)
        .await
        .map_err(Hangup::local)?;
    tcp.write_all(&greeting).await?;
    let greeting = read_greeting(tcp).await?;
    pipe.write_all(&greeting).await.map_err(Hangup::local)?;

    let mut ready = read_command(pipe).await.map_err(Hangup::local)?;
    if as_publisher {
        ready = zmtp::command(&[b"\x05READY\x0bSocket-Type\0\0\0\x03PUB"]);
    }
    tcp.write_all(&ready).await?;
    let ready = read_command(tcp).await?;
    pipe.write_all(&ready).await.map_err(Hangup::local)
}

/// Reads in steps, since another protocol may never send as much as a greeting.
async fn read_greeting(tcp: &mut TcpStream) -> Result<[u8; GREETING_BYTES], Hangup> {
    let require = |holds: bool, otherwise: &str| match holds {
        true => Ok(()),
        false => Err(Hangup::violation(otherwise)),
    };
    let mut greeting = [0; GREETING_BYTES];
    tcp.read_exact(&mut greeting[..1]).await?;
    require(greeting[0] == 0xff, "it does not speak ZMTP")?;
    tcp.read_exact(&mut greeting[1..=MAJOR_VERSION]).await?;
    require(
        greeting[MAJOR_VERSION - 1] == 0x7f,
        "it does not speak ZMTP",
    )?;
    require(
        greeting[MAJOR_VERSION] >= 3,
        "it speaks a ZMTP older than 3.0",
    )?;
    tcp.read_exact(&mut greeting[MAJOR_VERSION + 1..]).await?;
    require(
        &greeting[MECHANISM] == b"NULL\0",
        "it asks for a security mechanism, and there is none",
    )?;
    Ok(greeting)
}

async fn read_command(from: &mut (impl AsyncRead + Unpin)) -> Result<Bytes, Hangup> {
    let flags = from.read_u8().await?;
    let mut frame = vec![flags; Header::size(flags)];
    from.read_exact(&mut frame[1..]).await?;
    let (header, size) = Header::parse(&frame)
        .filter(|(header, _)| header.is_valid() && header.is_command())
        .ok_or_else(|| Hangup::violation("its handshake has no READY command"))?;
    super::reader::check_length(header, MAX_COMMAND_BYTES)?;
    frame.resize(size + header.length as usize, 0);
    from.read_exact(&mut frame[size..]).await?;
    Ok(frame.into())
}
