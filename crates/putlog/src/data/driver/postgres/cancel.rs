//! Stopping a statement whose call has ended.

use std::{
    io,
    pin::Pin,
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::timeout,
};
use tokio_postgres::{
    Client, Config,
    config::Host,
    tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::Tls;
use crate::tool::BoxFuture;

/// Cancels what `client` runs. `pooler` is the address of one that stands between.
pub(super) async fn stop(client: Client, tls: Tls, pooler: Option<Config>) {
    // A cancellation that overtakes its statement does nothing, so it is repeated until the session answers.
    for _ in 0..10 {
        let request = async {
            match &pooler {
                Some(pooler) => ask_pooler(&client, &tls, pooler).await,
                None => client.cancel_token().cancel_query(tls.connector()).await.ok(),
            }
        };
        let _ = timeout(Duration::from_secs(3), request).await;
        if timeout(Duration::from_millis(500), client.batch_execute("")).await.is_ok() {
            break;
        }
    }
}

/// PgBouncer forgets a request whose sender has hung up, as the driver does at once. This waits, as libpq does.
async fn ask_pooler(client: &Client, tls: &Tls, pooler: &Config) -> Option<()> {
    for (at, host) in pooler.get_hosts().iter().enumerate() {
        let port = *pooler.get_ports().get(at).or(pooler.get_ports().first())?;
        // Of several hosts, only the one that runs the statement knows its key.
        let _ = match host {
            Host::Tcp(name) => {
                let address = pooler.get_hostaddrs().get(at).map_or_else(|| name.clone(), ToString::to_string);
                send(client, tls, name, TcpStream::connect((address, port)).await).await
            }
            #[cfg(unix)]
            Host::Unix(folder) => {
                let socket = tokio::net::UnixStream::connect(folder.join(format!(".s.PGSQL.{port}"))).await;
                send(client, tls, "localhost", socket).await
            }
        };
    }
    Some(())
}

async fn send<S>(client: &Client, tls: &Tls, host: &str, socket: io::Result<S>) -> Option<()>
where
    S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let tls = <MakeRustlsConnect as MakeTlsConnect<Patient<S>>>::make_tls_connect(&mut tls.connector(), host).ok()?;
    client.cancel_token().cancel_query_raw(Patient(socket.ok()?), Patient(tls)).await.ok()
}

/// A stream that waits for the other end to hang up first, or a maker of such streams.
struct Patient<T>(T);

impl<S: AsyncRead + Unpin> AsyncRead for Patient<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Patient<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        // A cancellation gets no reply, so whatever ends this read is the end.
        let _ = ready!(self.poll_read(cx, &mut ReadBuf::new(&mut [0])));
        Poll::Ready(Ok(()))
    }
}

impl<S: TlsStream + Unpin> TlsStream for Patient<S> {
    fn channel_binding(&self) -> ChannelBinding {
        self.0.channel_binding()
    }
}

impl<S, T: TlsConnect<S, Future: Send + 'static>> TlsConnect<S> for Patient<T> {
    type Stream = Patient<T::Stream>;
    type Error = T::Error;
    type Future = BoxFuture<'static, Result<Self::Stream, T::Error>>;

    fn connect(self, stream: S) -> Self::Future {
        let connecting = self.0.connect(stream);
        Box::pin(async move { connecting.await.map(Patient) })
    }
}
