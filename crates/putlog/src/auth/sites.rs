//! The Host and Origin checks, which keep other sites' pages out, even by DNS rebinding.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderValue, header, request::Parts, uri::Authority};
use url::Url;

use super::{Http, Refusal};
use crate::tool::Mistake;

/// The names under which the server answers, and the pages that may call it.
#[derive(Default)]
pub(super) struct Sites {
    hosts: Vec<String>,
    origins: Vec<String>,
    any_host: bool,
}

impl Sites {
    /// For an application whose names we don't know. A browser sends `Origin` with every POST, also to its own
    /// site, so for MCP the Origin check alone stops DNS rebinding.
    pub fn any_host() -> Self {
        Self { any_host: true, ..Self::default() }
    }

    pub fn new(http: &Http, public_url: Option<&Url>, mistakes: &mut Vec<Mistake>) -> Self {
        let mut read = |key: &str, texts: &[String], read: fn(&str) -> Option<String>, example: &str| {
            let mut values = Vec::new();
            for text in texts {
                match read(text.trim()).filter(|value| !value.contains('*')) {
                    Some(value) => values.push(value),
                    None => mistakes.push(
                        Mistake::new(format!("`{text}` can't be one of `{key}`"))
                            .hint(format!("Write each in full, like \"{example}\"."))
                            .at(["http", key, text]),
                    ),
                }
            }
            values
        };
        let mut hosts = read("hosts", &http.hosts, host_name, "tools.example.com");
        hosts.extend(public_url.and_then(Url::host_str).map(str::to_owned));
        Self { hosts, origins: read("origins", &http.origins, origin, "https://app.example.com"), any_host: false }
    }

    pub fn check(&self, request: &Parts) -> Result<(), Refusal> {
        // HTTP/2 has the host in the URI, and a request made inside the process has none.
        let authority = match request.headers.get(header::HOST) {
            Some(host) => Authority::try_from(host.as_bytes()).ok(),
            None => Some(request.uri.authority().cloned().unwrap_or(Authority::from_static("localhost"))),
        };
        let authority = authority.ok_or_else(|| Refusal::forbidden("The Host header can't be read."))?;
        let host = authority.host();
        if !(self.any_host || is_fixed(host) || self.is_public(host)) {
            return Err(Refusal::forbidden(format!(
                "This server does not answer as `{host}`. If that is its public name, add it to `hosts` under [http]."
            )));
        }
        if request.headers.get_all(header::ORIGIN).iter().all(|origin| self.admits_page(origin, &authority)) {
            return Ok(());
        }
        Err(Refusal::forbidden("Pages of that origin may not call. To admit them, add it to `origins` under [http]."))
    }

    fn admits_page(&self, origin: &HeaderValue, server: &Authority) -> bool {
        let page = origin.to_str().ok().and_then(|origin| origin.split_once("://"));
        let page = page.and_then(|(_, authority)| authority.parse::<Authority>().ok());
        self.is_listed(origin)
            || page.is_some_and(|page| {
                self.is_public(page.host())
                    || (is_loopback(page.host()) && is_loopback(server.host()))
                    || (page == *server && is_fixed(page.host()))
            })
    }

    fn is_public(&self, host: &str) -> bool {
        self.hosts.iter().any(|public| public.eq_ignore_ascii_case(host.trim_end_matches('.')))
    }

    fn is_listed(&self, origin: &HeaderValue) -> bool {
        self.origins.iter().any(|listed| listed.as_bytes().eq_ignore_ascii_case(origin.as_bytes()))
    }

    /// The headers that let a page of a listed origin read the reply. Cookies are not among what it may send.
    pub fn cors(&self, request: &HeaderMap) -> Option<HeaderMap> {
        let origin = request.get(header::ORIGIN).filter(|origin| self.is_listed(origin))?;
        let fixed = [
            (header::ACCESS_CONTROL_ALLOW_HEADERS, "authorization, *"),
            (header::ACCESS_CONTROL_EXPOSE_HEADERS, "www-authenticate, mcp-session-id"),
            (header::VARY, "origin"),
        ];
        let fixed = fixed.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value)));
        Some(fixed.chain([(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone())]).collect())
    }
}

/// The name in `tools.example.com`, `tools.example.com:8443` or `https://tools.example.com/mcp`.
fn host_name(text: &str) -> Option<String> {
    let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
    Some(Url::parse(&format!("http://{rest}")).ok()?.host_str()?.trim_end_matches('.').to_owned())
}

/// An origin as a browser writes it. Desktop applications have schemes of their own.
fn origin(text: &str) -> Option<String> {
    let url = Url::parse(text).ok().filter(Url::has_host)?;
    Some(format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]))
}

fn address(host: &str) -> Option<IpAddr> {
    host.trim_matches(['[', ']']).parse().ok()
}

pub(super) fn is_loopback(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || address(host).is_some_and(|address| address.is_loopback())
}

/// Whether no DNS answer can change what this host means.
fn is_fixed(host: &str) -> bool {
    address(host).is_some() || is_loopback(host)
}
