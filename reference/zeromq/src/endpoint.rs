//! `tcp://HOST:PORT`.

use std::fmt;
use std::net::Ipv6Addr;

/// Which end of the endpoints a transport is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Server,
    Client,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    /// The error completes a sentence that starts with the option's name.
    pub fn parse(text: &str, side: Side) -> Result<Self, &'static str> {
        let address = text.strip_prefix("tcp://").unwrap_or(text);
        if address.contains("://") {
            return Err("must use `tcp://`");
        }
        let (host, port) = address
            .rsplit_once(':')
            .ok_or("must be `tcp://HOST:PORT`")?;
        let port = port.parse().map_err(|_| "must end in a port number")?;
        let in_brackets = host
            .strip_prefix('[')
            .and_then(|host| host.strip_suffix(']'));
        let is_name = |c: char| c.is_ascii_alphanumeric() || "-._".contains(c);
        let host = match (host, in_brackets) {
            ("*", _) if side == Side::Server => "0.0.0.0",
            ("*", _) => return Err("must name a host: only a server can use `*`"),
            (_, Some(host)) if host.parse::<Ipv6Addr>().is_ok() => host,
            _ if !host.is_empty() && host.chars().all(is_name) => host,
            _ => return Err("must have a name, an IPv4 address or `[IPv6]` as its host"),
        };
        if port == 0 && side == Side::Client {
            return Err("must name a port: only a server can use 0");
        }
        let host = host.to_owned();
        Ok(Self { host, port })
    }

    pub fn address(&self) -> (&str, u16) {
        (&self.host, self.port)
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host.contains(':') {
            true => write!(f, "tcp://[{}]:{}", self.host, self.port),
            false => write!(f, "tcp://{}:{}", self.host, self.port),
        }
    }
}
