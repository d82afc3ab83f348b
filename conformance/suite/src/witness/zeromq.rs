//! ZMTP 3.1 by hand, so that the witness can also do what no library would.

use std::io;
use std::net::SocketAddr;

use busproof_spec::action::{Conduct, Socket};
use busproof_wire::codec::Codec;
use bytes::Bytes;
use futures_util::future::select_ok;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpSocket, TcpStream};

use super::{Parts, WitnessError};
use crate::harness::Sockets;
use crate::history::Answer;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;
const HUGE: u64 = 1 << 50;

pub(crate) struct Connection(TcpStream);

impl Connection {
    async fn open(address: SocketAddr, small: bool) -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        if small {
            // The kernel would otherwise read megabytes on our behalf.
            socket.set_recv_buffer_size(4096)?;
        }
        let stream = socket.connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self(stream))
    }

    async fn greet(&mut self) -> io::Result<()> {
        let mut greeting = [0; 64];
        greeting[..16].copy_from_slice(b"\xff\0\0\0\0\0\0\0\0\x7f\x03\x01NULL");
        self.0.write_all(&greeting).await?;
        self.0.read_exact(&mut greeting).await.map(drop)
    }

    /// As a DEALER, or as a SUB that wants everything.
    async fn join(&mut self, socket: Socket) -> io::Result<()> {
        self.greet().await?;
        let kind: &[u8] = match socket {
            Socket::Router => b"\0\0\0\x06DEALER",
            Socket::Publisher => b"\0\0\0\x03SUB",
        };
        self.write(COMMAND, &[b"\x05READY\x0bSocket-Type", kind].concat())
            .await?;
        self.read().await?;
        if socket == Socket::Publisher {
            self.write(0, b"\x01").await?;
            // The answer shows that the server has read the subscription.
            self.write(COMMAND, b"\x04PING\0\0").await?;
            while !self.read().await?.1.starts_with(b"\x04PONG") {}
        }
        Ok(())
    }

    async fn announce(&mut self, flags: u8, length: u64) -> io::Result<()> {
        self.0
            .write_all(&[&[flags | LONG][..], &length.to_be_bytes()].concat())
            .await
    }

    async fn write(&mut self, flags: u8, body: &[u8]) -> io::Result<()> {
        match u8::try_from(body.len()) {
            Ok(length) => self.0.write_all(&[flags, length]).await?,
            Err(_) => self.announce(flags, body.len() as u64).await?,
        }
        self.0.write_all(body).await
    }

    async fn read(&mut self) -> io::Result<(u8, Bytes)> {
        let flags = self.0.read_u8().await?;
        let length = match flags & LONG {
            0 => self.0.read_u8().await?.into(),
            _ => self.0.read_u64().await?,
        };
        let mut body = Vec::new();
        (&mut self.0).take(length).read_to_end(&mut body).await?;
        Ok((flags, body.into()))
    }

    /// The next message of a channel and a frame.
    async fn message(&mut self, socket: &str, codec: Codec) -> Result<Answer, WitnessError> {
        let mut parts = Vec::new();
        loop {
            let (flags, body) = self.read().await?;
            parts.extend((flags & COMMAND == 0).then_some(body));
            if flags & (COMMAND | MORE) == 0 {
                break;
            }
        }
        let [channel, frame] = <[Bytes; 2]>::try_from(parts)
            .map_err(|parts| format!("a message has {} parts", parts.len()))?;
        let mut answer = Answer::of_frame(frame, Some(codec))?;
        let channel = String::from_utf8_lossy(&channel).into_owned();
        answer.headers.extend([
            (":channel".into(), channel),
            (":socket".into(), socket.into()),
        ]);
        Ok(answer)
    }

    async fn hear(
        &mut self,
        socket: &str,
        codec: Codec,
        channel: &str,
        parts: &Parts,
    ) -> Result<Answer, WitnessError> {
        loop {
            match self.message(socket, codec).await? {
                other if other.headers[":channel"] != channel => {}
                last if last.is_last() => return Ok(last),
                part => parts(part),
            }
        }
    }
}

/// Sends as a client does, and returns the wait for the answer on `reply_to`, on either socket.
pub(crate) async fn call(
    server: Sockets,
    (channel, frame): (&str, Bytes),
    (reply_to, codec): (String, Codec),
    parts: Parts,
) -> Result<impl Future<Output = Result<Answer, WitnessError>> + use<>, WitnessError> {
    let mut subscriber = Connection::open(server.publisher, false).await?;
    subscriber.join(Socket::Publisher).await?;
    let mut dealer = Connection::open(server.router, false).await?;
    dealer.join(Socket::Router).await?;
    dealer.write(MORE, channel.as_bytes()).await?;
    dealer.write(0, &frame).await?;
    Ok(async move {
        // A server that stops may close one socket while its answer is on its way over the other.
        let ears = [(&mut dealer, "router"), (&mut subscriber, "publisher")];
        let heard = ears.map(|(ear, socket)| Box::pin(ear.hear(socket, codec, &reply_to, &parts)));
        Ok(select_ok(heard).await?.0)
    })
}

/// Connects a peer, and returns the rest of its life. That ends when the server hangs up on it,
/// which a peer that never reads cannot notice.
pub(crate) async fn peer(
    server: Sockets,
    (socket, conduct): (Socket, Conduct),
    codec: Codec,
    parts: Parts,
) -> Result<impl Future<Output = ()> + use<>, WitnessError> {
    let address = match socket {
        Socket::Router => server.router,
        Socket::Publisher => server.publisher,
    };
    let mut peer = Connection::open(address, conduct == Conduct::NeverReads).await?;
    match conduct {
        Conduct::StaysSilent => {}
        Conduct::AnnouncesHugeCommand => peer.greet().await?,
        _ => peer.join(socket).await?,
    }
    Ok(async move {
        let _ = match conduct {
            Conduct::NeverReads => std::future::pending().await,
            Conduct::Listens => {
                while let Ok(message) = peer.message("publisher", codec).await {
                    parts(message);
                }
                Ok(())
            }
            Conduct::StaysSilent => Ok(()),
            Conduct::AnnouncesHugeCommand => peer.announce(COMMAND, HUGE).await,
            Conduct::AnnouncesHugeFrame => peer.announce(0, HUGE).await,
            Conduct::SendsEndlessParts => send_parts(&mut peer).await,
        };
        let _ = tokio::io::copy(&mut peer.0, &mut tokio::io::sink()).await;
    })
}

/// It stops at 256 MiB, so that a subject without a limit fails and the machine does not.
async fn send_parts(peer: &mut Connection) -> io::Result<()> {
    let part = vec![0; 64 << 10];
    for _ in 0..4096 {
        peer.write(MORE, &part).await?;
    }
    Ok(())
}
