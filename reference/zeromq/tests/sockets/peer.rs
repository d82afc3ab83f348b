//! ZMTP 3 by hand, with nothing of the product's framing.

use std::net::SocketAddr;

use busproof::wire::Envelope;
use busproof::wire::codec::Codec;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::rig::soon;

pub const MORE: u8 = 1;
pub const COMMAND: u8 = 4;

pub struct Peer {
    pub tcp: TcpStream,
    /// The other side's READY.
    pub ready: Vec<u8>,
}

pub fn header(flags: u8, length: u64) -> Vec<u8> {
    match u8::try_from(length) {
        Ok(length) => vec![flags, length],
        Err(_) => [&[flags | 2][..], &length.to_be_bytes()].concat(),
    }
}

pub fn frame(flags: u8, body: &[u8]) -> Vec<u8> {
    [&header(flags, body.len() as u64), body].concat()
}

pub fn encoded(envelope: &Envelope) -> Vec<u8> {
    Codec::default().encode(envelope).unwrap().into()
}

pub fn message(channel: &str, envelope: &Envelope) -> Vec<u8> {
    [
        frame(MORE, channel.as_bytes()),
        frame(0, &encoded(envelope)),
    ]
    .concat()
}

pub fn greeting(major: u8, mechanism: &str) -> Vec<u8> {
    let mut greeting = [
        b"\xff\0\0\0\0\0\0\0\x01\x7f",
        &[major, 1][..],
        mechanism.as_bytes(),
    ]
    .concat();
    greeting.resize(64, 0);
    greeting
}

pub fn ready(socket_type: &str, identity: &str) -> Vec<u8> {
    let mut ready = b"\x05READY".to_vec();
    for (name, value) in [("Socket-Type", socket_type), ("Identity", identity)] {
        ready.push(name.len() as u8);
        ready.extend(
            name.bytes()
                .chain((value.len() as u32).to_be_bytes())
                .chain(value.bytes()),
        );
    }
    frame(COMMAND, &ready)
}

impl Peer {
    /// Connected, with nothing said yet.
    pub async fn mute(address: SocketAddr) -> Self {
        let tcp = TcpStream::connect(address).await.unwrap();
        Self {
            tcp,
            ready: Vec::new(),
        }
    }

    pub async fn dealer([router, _]: [SocketAddr; 2], identity: &str) -> Self {
        Self::mute(router).await.greet("DEALER", identity).await
    }

    /// Returns once the server has read the subscription.
    pub async fn subscriber([_, publisher]: [SocketAddr; 2], topic: &str) -> Self {
        let mut peer = Self::mute(publisher).await.greet("SUB", "").await;
        peer.write(&frame(0, &[b"\x01", topic.as_bytes()].concat()))
            .await;
        peer.ping().await;
        peer
    }

    pub async fn accept(listener: &TcpListener) -> Self {
        let (tcp, _) = soon(listener.accept()).await.unwrap();
        Self {
            tcp,
            ready: Vec::new(),
        }
    }

    pub async fn greet(mut self, socket_type: &str, identity: &str) -> Self {
        self.tcp.set_nodelay(true).unwrap();
        self.write(&[greeting(3, "NULL"), ready(socket_type, identity)].concat())
            .await;
        soon(self.tcp.read_exact(&mut [0; 64])).await.unwrap();
        self.ready = self.frame().await.1;
        self
    }

    pub async fn write(&mut self, bytes: &[u8]) {
        soon(self.tcp.write_all(bytes)).await.unwrap();
    }

    pub async fn send(&mut self, channel: &str, envelope: &Envelope) {
        self.write(&message(channel, envelope)).await;
    }

    /// Also proves that nothing else was on its way.
    pub async fn ping(&mut self) {
        self.write(&frame(COMMAND, b"\x04PING\0\0ctx")).await;
        assert_eq!(self.frame().await, (COMMAND, b"\x04PONGctx".to_vec()));
    }

    pub async fn frame(&mut self) -> (u8, Vec<u8>) {
        soon(async {
            let flags = self.tcp.read_u8().await.unwrap();
            let length = match flags & 2 {
                0 => self.tcp.read_u8().await.unwrap().into(),
                _ => self.tcp.read_u64().await.unwrap(),
            };
            let mut body = vec![0; length as usize];
            self.tcp.read_exact(&mut body).await.unwrap();
            (flags & !2, body)
        })
        .await
    }

    pub async fn receive(&mut self) -> (String, Envelope) {
        let ((first, channel), (second, frame)) = (self.frame().await, self.frame().await);
        assert_eq!((first, second), (MORE, 0));
        let envelope = Codec::default().decode(frame.into()).unwrap();
        (String::from_utf8(channel).unwrap(), envelope)
    }

    /// Writes as much of `bytes` as the other side takes, and waits for it to hang up.
    pub async fn be_disconnected_for(mut self, bytes: &[u8]) {
        let _ = soon(self.tcp.write_all(bytes)).await;
        let _ = soon(tokio::io::copy(&mut self.tcp, &mut tokio::io::sink())).await;
    }
}

/// The two listeners of a server that a test plays.
pub async fn listen() -> ([TcpListener; 2], [SocketAddr; 2]) {
    let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let listeners = [bind().await, bind().await];
    let addresses = [0, 1].map(|index| listeners[index].local_addr().unwrap());
    (listeners, addresses)
}
