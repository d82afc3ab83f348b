//! A relay that understands frames. It notes the client's methods, and can speak as the broker.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use futures_util::StreamExt;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::broadcast;
use tokio_rustls::TlsAcceptor;
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};
use tokio_util::task::AbortOnDropHandle;

/// A class and a method.
pub type Method = [u16; 2];
pub const CONNECTION_CLOSE: Method = [10, 50];
pub const CHANNEL_OPEN: Method = [20, 10];
pub const CHANNEL_CLOSE: Method = [20, 40];
pub const QUEUE_DECLARE: Method = [50, 10];
pub const PUBLISH: Method = [60, 40];
pub const ACK: Method = [60, 80];

/// A client's publications have, in keys and headers, each of these bytes replaced by one that is not UTF-8.
pub const SPOILT: u8 = b'~';

pub struct Tap {
    pub address: SocketAddr,
    shared: Arc<Shared>,
    _listening: AbortOnDropHandle<()>,
}

struct Shared {
    /// Each with the number of its connection.
    methods: Mutex<Vec<(usize, Method)>>,
    injected: broadcast::Sender<Vec<u8>>,
}

impl Tap {
    pub async fn new(broker: String, tls: Option<TlsAcceptor>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            methods: Mutex::default(),
            injected: broadcast::Sender::new(8),
        });
        let relays = shared.clone();
        let listening = tokio::spawn(async move {
            for number in 0.. {
                let (client, _) = listener.accept().await.unwrap();
                client.set_nodelay(true).unwrap();
                let (shared, broker, tls) = (relays.clone(), broker.clone(), tls.clone());
                tokio::spawn(async move {
                    match tls {
                        Some(tls) => {
                            shared
                                .relay(number, tls.accept(client).await?, &broker)
                                .await
                        }
                        None => shared.relay(number, client, &broker).await,
                    }
                });
            }
        });
        Self {
            address,
            shared,
            _listening: AbortOnDropHandle::new(listening),
        }
    }

    /// The methods that clients have sent, of those `wanted`.
    pub fn seen(&self, wanted: &[Method]) -> Vec<(usize, Method)> {
        let methods = self.shared.methods.lock();
        methods
            .iter()
            .copied()
            .filter(|(_, method)| wanted.contains(method))
            .collect()
    }

    /// Sends every client a method on channel 0.
    pub fn inject(&self, method: &[u8]) {
        let frame = [
            &[1, 0, 0],
            &(method.len() as u32).to_be_bytes()[..],
            method,
            &[0xce],
        ];
        self.shared.injected.send(frame.concat()).unwrap();
    }
}

impl Shared {
    async fn relay(
        &self,
        number: usize,
        mut client: impl AsyncRead + AsyncWrite + Unpin,
        broker: &str,
    ) -> io::Result<()> {
        let mut broker = TcpStream::connect(broker).await?;
        broker.set_nodelay(true)?;
        broker.write_u64(client.read_u64().await?).await?;
        let ((from_client, mut to_client), (from_broker, mut to_broker)) =
            (tokio::io::split(client), broker.split());
        let (mut from_client, mut from_broker) = (frames(from_client), frames(from_broker));
        let mut injected = self.injected.subscribe();
        loop {
            tokio::select! {
                frame = from_client.next() => {
                    let mut frame = frame.ok_or(io::ErrorKind::UnexpectedEof)??;
                    match &mut *frame {
                        [1, _, _, _, _, _, _, 0, class, 0, method, arguments @ ..] => {
                            if [*class, *method].map(u16::from) == PUBLISH {
                                spoil(arguments);
                            }
                            self.methods.lock().push((number, [*class, *method].map(u16::from)));
                        }
                        [2, _, _, _, _, _, _, header @ ..] => spoil(header),
                        _ => {}
                    }
                    to_broker.write_all(&frame).await?;
                }
                frame = from_broker.next() => to_client.write_all(&frame.ok_or(io::ErrorKind::UnexpectedEof)??).await?,
                Ok(frame) = injected.recv() => to_client.write_all(&frame).await?,
            }
            to_client.flush().await?;
        }
    }
}

fn spoil(bytes: &mut [u8]) {
    let marked = bytes.iter_mut().filter(|byte| **byte == SPOILT);
    marked.for_each(|byte| *byte = 0xff);
}

fn frames<R: AsyncRead>(stream: R) -> FramedRead<R, LengthDelimitedCodec> {
    let mut codec = LengthDelimitedCodec::builder();
    codec
        .length_field_offset(3)
        .length_adjustment(8)
        .num_skip(0)
        .new_read(stream)
}
