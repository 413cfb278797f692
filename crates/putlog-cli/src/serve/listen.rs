use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use clap::Args;
use putlog::Mistake;
use tokio::net::TcpListener;

use crate::failure::Failure;

const DEFAULT_PORT: u16 = 7468;

/// Where clients reach the server.
#[derive(Args)]
pub struct Transport {
    /// Speak MCP on standard input and output, instead of HTTP
    #[arg(long, conflicts_with = "listen")]
    pub stdio: bool,
    /// The address to listen on, or a port of 127.0.0.1. Port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7468", value_parser = address)]
    listen: SocketAddr,
}

impl Transport {
    pub fn require_loopback(&self, what: &str) -> Result<(), Mistake> {
        if self.listen.ip().is_loopback() {
            return Ok(());
        }
        Err(Mistake::new(format!("{what} needs no token, so it listens on loopback only, not on {}", self.listen.ip()))
            .hint("Listen on 127.0.0.1, or run `putlog serve` with a token."))
    }

    pub async fn bind(&self) -> Result<TcpListener, Failure> {
        TcpListener::bind(self.listen).await.map_err(|cause| {
            Failure::Fault(format!("can't listen on {}: {cause}. Choose another address with --listen.", self.listen))
        })
    }
}

/// The server's URL for a client on the same machine.
pub fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.trim().trim_start_matches("http://").trim_end_matches("/mcp").trim_end_matches('/');
    if let Ok(port) = text.trim_start_matches(':').parse::<u16>()
        && !text.starts_with("::")
    {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let found = match text.trim_matches(['[', ']']).parse::<std::net::IpAddr>() {
        Ok(ip) => return Ok((ip, DEFAULT_PORT).into()),
        Err(_) if text.contains(':') => text.to_socket_addrs(),
        Err(_) => (text, DEFAULT_PORT).to_socket_addrs(),
    };
    // Clients that resolve `localhost` try IPv4 at least.
    let found = found.map_err(|cause| format!("{cause}. Write an address such as 127.0.0.1:7468"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_addresses_as_people_type_them() {
        for (typed, meant) in [
            ("8080", "127.0.0.1:8080"),
            (":8080", "127.0.0.1:8080"),
            ("localhost:8080", "127.0.0.1:8080"),
            ("http://127.0.0.1:8080/mcp", "127.0.0.1:8080"),
            ("0.0.0.0", "0.0.0.0:7468"),
            ("::1", "[::1]:7468"),
            ("[::1]:8080", "[::1]:8080"),
        ] {
            assert_eq!(super::address(typed).unwrap().to_string(), meant);
        }
        assert!(super::address("127.0.0.1:99999").is_err());
    }
}
