//! The standard streams, each on a thread of its own.
//!
//! Tokio's versions block in its pool, and a runtime does not shut down until they return. Nothing
//! waits for these threads: each ends after the read or write that finds its stream dropped.

use std::io::{self, Read, Write};
use std::thread;

use busproof::wire::Bytes;
use futures_util::{sink, stream};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::{mpsc, oneshot};
use tokio_util::io::{CopyToBytes, SinkWriter, StreamReader};

pub(super) fn input() -> io::Result<impl AsyncRead + Send + Unpin + 'static> {
    let (chunks, mut arrivals) = mpsc::channel(1);
    let read = move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            let chunk = match io::stdin().read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|length| Bytes::copy_from_slice(&buffer[..length])),
            };
            let failed = chunk.is_err();
            if chunks.blocking_send(chunk).is_err() || failed {
                return;
            }
        }
    };
    thread::Builder::new()
        .name("mcp-stdin".into())
        .spawn(read)?;
    let arrivals = stream::poll_fn(move |context| arrivals.poll_recv(context));
    Ok(StreamReader::new(arrivals))
}

/// A flush completes when the bytes have left the process.
pub(super) fn output() -> io::Result<impl AsyncWrite + Send + Unpin + 'static> {
    let (jobs, mut queue) = mpsc::channel::<(Bytes, oneshot::Sender<io::Result<()>>)>(1);
    let write = move || {
        while let Some((chunk, done)) = queue.blocking_recv() {
            let mut stdout = io::stdout().lock();
            let _ = done.send(stdout.write_all(&chunk).and_then(|()| stdout.flush()));
        }
    };
    thread::Builder::new()
        .name("mcp-stdout".into())
        .spawn(write)?;
    let chunks = sink::unfold((), move |(), chunk: Bytes| {
        let jobs = jobs.clone();
        async move {
            let (done, outcome) = oneshot::channel();
            let _ = jobs.send((chunk, done)).await;
            let gone = |_| Err(io::ErrorKind::BrokenPipe.into());
            outcome.await.unwrap_or_else(gone)
        }
    });
    Ok(SinkWriter::new(CopyToBytes::new(Box::pin(chunks))))
}
