//! The `zeromq` crate's sockets, which speak to the network only through the guard.
//!
//! Each connection has a socket of its own. So one that must wait holds up no other, and an
//! identity that a peer claims gives it nothing of another's.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};

use busproof::transport::{TransportError, TransportErrorKind};
use bytes::Bytes;
use futures_util::StreamExt;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpStream, UnixStream};
use zeromq::{
    DealerSocket, RouterSocket, Socket, SocketEvent, SocketOptions, SocketRecv, SocketSend,
    SocketType, SubSocket, XPubSocket, ZmqError, ZmqMessage,
};

use crate::guard::{Hangup, handshake, zmtp};

/// Our end of a connection.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Router,
    Publisher,
    /// With its identity.
    Dealer(Bytes),
    Subscriber,
}

/// A socket that has greeted its peer.
pub(crate) struct Attached {
    /// The guard's way to it.
    pub pipe: UnixStream,
    pub peer_identity: Bytes,
    pub sink: Option<Sink>,
    pub source: Option<Source>,
}

pub(crate) struct Sink {
    socket: Box<dyn SocketSend + Send>,
    /// What a ROUTER wants in front of each message.
    address: Option<Bytes>,
}

pub(crate) struct Source {
    socket: Box<dyn SocketRecv + Send>,
    addressed: bool,
}

impl Sink {
    fn new(socket: impl SocketSend + Send + 'static, address: Option<Bytes>) -> Option<Self> {
        let socket = Box::new(socket);
        Some(Self { socket, address })
    }

    pub async fn send(&mut self, channel: Bytes, frame: Option<Bytes>) -> Result<(), Hangup> {
        let mut message = ZmqMessage::from(channel);
        if let Some(frame) = frame {
            message.push_back(frame);
        }
        if let Some(address) = &self.address {
            message.push_front(address.clone());
        }
        self.socket.send(message).await.map_err(Hangup::local)
    }
}

impl Source {
    fn new(socket: impl SocketRecv + Send + 'static, addressed: bool) -> Option<Self> {
        let socket = Box::new(socket);
        Some(Self { socket, addressed })
    }

    pub async fn receive(&mut self) -> Result<Vec<Bytes>, ZmqError> {
        let mut frames = self.socket.recv().await?.into_vecdeque();
        if self.addressed {
            frames.pop_front();
        }
        Ok(frames.into())
    }
}

pub(crate) async fn attach(
    role: &Role,
    tcp: &mut TcpStream,
    directory: &Path,
) -> Result<Attached, Hangup> {
    let ((pipe, peer_identity), sink, source) = match role {
        Role::Router => {
            let mut socket = RouterSocket::new();
            let greeted = introduce(&mut socket, tcp, directory).await?;
            let ((sink, source), address) = (socket.split(), Some(greeted.1.clone()));
            (greeted, Sink::new(sink, address), Source::new(source, true))
        }
        Role::Dealer(identity) => {
            let mut options = SocketOptions::default();
            options.peer_identity(identity.clone().try_into().map_err(Hangup::local)?);
            let mut socket = DealerSocket::with_options(options);
            let greeted = introduce(&mut socket, tcp, directory).await?;
            let (sink, source) = socket.split();
            (greeted, Sink::new(sink, None), Source::new(source, false))
        }
        // The crate's PUB drops messages without a word, and takes megabytes. Its XPUB does
        // neither. It is subscribed to everything, since it gets only what its peer wants.
        Role::Publisher => {
            let mut socket = XPubSocket::new();
            let mut greeted = introduce(&mut socket, tcp, directory).await?;
            let everything = zmtp::subscription(b"");
            greeted
                .0
                .write_all(&everything)
                .await
                .map_err(Hangup::local)?;
            socket.recv().await.map_err(Hangup::local)?;
            (greeted, Sink::new(socket, None), None)
        }
        Role::Subscriber => {
            let mut socket = SubSocket::new();
            let greeted = introduce(&mut socket, tcp, directory).await?;
            (greeted, None, Source::new(socket, false))
        }
    };
    Ok(Attached {
        pipe,
        peer_identity,
        sink,
        source,
    })
}

/// Connects a pipe to `socket`, and has the socket and the peer greet each other through it.
async fn introduce(
    socket: &mut impl Socket,
    tcp: &mut TcpStream,
    directory: &Path,
) -> Result<(UnixStream, Bytes), Hangup> {
    let mut events = socket.monitor();
    let as_publisher = socket.backend().socket_type() == SocketType::XPUB;
    let relayed = async {
        let (folder, path, listener) = listen_in_private(directory).map_err(Hangup::local)?;
        socket
            .bind_listener(listener)
            .await
            .map_err(Hangup::local)?;
        let mut pipe = UnixStream::connect(path).await.map_err(Hangup::local)?;
        // The greeting proves that the pipe was accepted, after which it needs no name.
        pipe.readable().await.map_err(Hangup::local)?;
        socket.unbind_all().await;
        drop(folder);
        handshake::relay(tcp, &mut pipe, as_publisher).await?;
        Ok(pipe)
    };
    let verdict = async {
        loop {
            match events.next().await {
                Some(SocketEvent::Accepted(_, identity)) => return Ok(identity.into()),
                Some(SocketEvent::AcceptFailed(ZmqError::Network(error))) => {
                    return Err(Hangup::local(error));
                }
                Some(SocketEvent::AcceptFailed(error)) => {
                    return Err(Hangup::violation(format_args!(
                        "its handshake was refused: {error}"
                    )));
                }
                Some(_) => {}
                None => return Err(Hangup::local("the socket has ended")),
            }
        }
    };
    tokio::try_join!(biased; verdict, relayed).map(|(identity, pipe)| (pipe, identity))
}

/// A listener in a new folder that no other user can enter.
fn listen_in_private(directory: &Path) -> io::Result<(TempDir, PathBuf, UnixListener)> {
    let folder = tempfile::Builder::new()
        .prefix("busproof-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(directory)?;
    let path = folder.path().join("s");
    let listener = UnixListener::bind(&path)?;
    Ok((folder, path, listener))
}

/// Fails the start, where otherwise every connection would fail.
pub(crate) fn check_directory(directory: &Path) -> Result<(), TransportError> {
    listen_in_private(directory).map(drop).map_err(|error| {
        let what = format!("cannot make a Unix socket in the `socket_directory` {directory:?}");
        TransportError::caused_by(TransportErrorKind::Invalid, what, &error)
    })
}
