//! The process id that a server announced at login, in its BackendKeyData message. The driver shows
//! it only in a cancel request, so one is written to memory. Nothing is sent.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::FutureExt as _;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::Client;
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

/// The start of a cancel request: its length, 16, and the code 80877102.
const CANCEL_REQUEST: [u8; 8] = [0, 0, 0, 16, 0x04, 0xd2, 0x16, 0x2e];

/// The announced process id, or `None` if the request does not have the form of protocol 3.0.
pub(super) fn process_id(client: &Client) -> Option<i32> {
    let mut written = Vec::new();
    client
        .cancel_token()
        .cancel_query_raw(Recorder(&mut written), Unencrypted)
        .now_or_never()?
        .ok()?;
    let id_and_secret = written.last_chunk::<16>()?.strip_prefix(&CANCEL_REQUEST)?;
    id_and_secret.first_chunk().copied().map(i32::from_be_bytes)
}

/// A stream that keeps what is written to it, and agrees to a request for TLS.
struct Recorder<'a>(&'a mut Vec<u8>);

/// A TLS handshake that leaves the stream as it is.
struct Unencrypted;

impl<'a> TlsConnect<Recorder<'a>> for Unencrypted {
    type Stream = Recorder<'a>;
    type Error = Infallible;
    type Future = Ready<Result<Recorder<'a>, Infallible>>;

    fn connect(self, stream: Recorder<'a>) -> Self::Future {
        ready(Ok(stream))
    }
}

impl TlsStream for Recorder<'_> {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for Recorder<'_> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut b"S".as_slice()).poll_read(context, buffer)
    }
}

impl AsyncWrite for Recorder<'_> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.0.extend_from_slice(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
