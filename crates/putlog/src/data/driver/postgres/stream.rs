//! A wrapper around a socket, or around TLS, for what libpq does and the client library has no hook for.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::tls::{ChannelBinding, TlsConnect, TlsStream};

use crate::tool::BoxFuture;

/// A stream with a hook, or a maker of such streams.
pub(super) struct Stream<T>(pub T, pub Hook);

/// What a stream does besides carrying bytes.
#[derive(Clone)]
pub(super) enum Hook {
    None,
    /// Wait for the other end to hang up first. PgBouncer forgets a cancellation whose sender has gone.
    AwaitHangUp,
    /// Read the answer to a request for TLS. If that is no, the server's first message follows in the clear.
    CheckMethodUnlessTls(Vec<u32>),
    /// Fail before a password is sent, unless the server's first message asks for one of these ways to sign in.
    CheckMethod {
        allowed: Vec<u32>,
        seen: Vec<u8>,
    },
}

impl Hook {
    pub fn check_method(allowed: Vec<u32>) -> Self {
        Self::CheckMethod { allowed, seen: Vec::new() }
    }

    fn inspect(&mut self, bytes: &[u8]) -> io::Result<()> {
        match (&mut *self, bytes) {
            (Self::CheckMethodUnlessTls(_), [b'S', ..]) => *self = Self::None,
            (Self::CheckMethodUnlessTls(allowed), [_, rest @ ..]) => {
                *self = Self::check_method(std::mem::take(allowed));
                return self.inspect(rest);
            }
            (Self::CheckMethod { allowed, seen }, _) => {
                seen.extend(bytes);
                // The message's type, its length and the method. Any other type ends the connection.
                let [kind, _, _, _, _, a, b, c, d, ..] = seen[..] else { return Ok(()) };
                if kind == b'R' && !allowed.contains(&u32::from_be_bytes([a, b, c, d])) {
                    return Err(io::Error::other("the server's way to sign in is not among those of `require_auth`"));
                }
                *self = Self::None;
            }
            _ => {}
        }
        Ok(())
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Stream<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        ready!(Pin::new(&mut self.0).poll_read(cx, buffer))?;
        Poll::Ready(self.1.inspect(&buffer.filled()[start..]).inspect_err(|_| buffer.set_filled(start)))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Stream<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        match self.1 {
            // A cancellation gets no reply, so whatever ends this read is the end.
            Hook::AwaitHangUp => self.poll_read(cx, &mut ReadBuf::new(&mut [0])).map(|_| Ok(())),
            _ => Pin::new(&mut self.0).poll_shutdown(cx),
        }
    }
}

impl<S: TlsStream + Unpin> TlsStream for Stream<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.0.channel_binding()
    }
}

impl<S, T: TlsConnect<S, Future: Send + 'static>> TlsConnect<S> for Stream<T> {
    type Stream = Stream<T::Stream>;
    type Error = T::Error;
    type Future = BoxFuture<'static, Result<Self::Stream, T::Error>>;

    fn connect(self, stream: S) -> Self::Future {
        let (connecting, hook) = (self.0.connect(stream), self.1);
        Box::pin(async move { Ok(Stream(connecting.await?, hook)) })
    }
}
