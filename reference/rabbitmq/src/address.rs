//! Where the broker is. No text made here holds any part of the password.

use std::fmt;

use lapin::types::is_sendable_short_string;
use lapin::uri::{AMQPAuthority, AMQPScheme, AMQPUri, AMQPUserInfo};

/// Where the broker is, and who logs in. There are no default credentials.
#[derive(Clone)]
pub enum Address {
    /// `amqp[s]://user:password@host[:port][/virtual host]`, with each part percent-encoded.
    Uri(String),
    /// The same in parts, which need no encoding.
    Server(Server),
}

/// An [`Address`] in parts.
#[derive(Clone)]
pub struct Server {
    /// A name or an IP address. Default: `localhost`.
    pub host: String,
    /// Default: 5672, also with `tls`, for which brokers usually listen on 5671.
    pub port: u16,
    /// Whether to use TLS. Default: off, which sends the password in the clear.
    pub tls: bool,
    /// Default: `/`.
    pub virtual_host: String,
    /// Required.
    pub user: String,
    /// Required.
    pub password: String,
}

impl Default for Server {
    fn default() -> Self {
        Self {
            host: "localhost".to_owned(),
            port: AMQPScheme::AMQP.default_port(),
            tls: false,
            virtual_host: "/".to_owned(),
            user: String::new(),
            password: String::new(),
        }
    }
}

impl Address {
    /// What lapin connects to, or everything that is wrong.
    pub(crate) fn resolve(&self) -> Result<AMQPUri, Vec<String>> {
        let uri = match self {
            Self::Uri(text) => parse(text).map_err(|problem| vec![problem])?,
            Self::Server(server) => server.to_uri(),
        };
        let AMQPUserInfo { username, password } = &uri.authority.userinfo;
        let required = [
            ("host", &uri.authority.host),
            ("virtual host", &uri.vhost),
            ("user", username),
            ("password", password),
        ];
        let mut problems: Vec<_> = required
            .into_iter()
            .filter(|(_, value)| value.trim().is_empty())
            .map(|(part, _)| format!("`address` has no {part}"))
            .collect();
        if uri.authority.port == 0 {
            problems.push("the port in `address` must be from 1 to 65535".to_owned());
        }
        if uri.query.heartbeat == Some(0) {
            problems.push("the `heartbeat` in `address` must be above zero".to_owned());
        }
        if !is_sendable_short_string(&uri.vhost) {
            let problem = "the virtual host in `address` must be at most 255 bytes, without NUL";
            problems.push(problem.to_owned());
        }
        problems.is_empty().then_some(uri).ok_or(problems)
    }
}

/// Leaves blank the parts for which lapin would assume `guest:guest@localhost`.
fn parse(text: &str) -> Result<AMQPUri, String> {
    let (_, rest) = text
        .trim()
        .split_once("://")
        .filter(|(scheme, _)| matches!(&*scheme.to_lowercase(), "amqp" | "amqps"))
        .ok_or("the URI in `address` must start with amqp:// or amqps://")?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // Read as it stands, a piece of the password would become the host, and be logged.
    if tail.contains('@') {
        return Err(
            "the URI in `address` has an `@` after its host: percent-encode it, and any \
                    `/`, `?` or `#` in the password"
                .to_owned(),
        );
    }
    let mut uri: AMQPUri = text
        .parse()
        .map_err(|cause| format!("the URI in `address` is malformed: {cause}"))?;
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    if login.is_empty() {
        uri.authority.userinfo.username.clear();
    }
    if !login.contains(':') {
        uri.authority.userinfo.password.clear();
    }
    if host.is_empty() || host.starts_with(':') {
        uri.authority.host.clear();
    }
    // A bare trailing slash strictly names the empty virtual host, which nobody means.
    if uri.vhost.is_empty() {
        uri.vhost.push('/');
    }
    Ok(uri)
}

impl Server {
    fn to_uri(&self) -> AMQPUri {
        AMQPUri {
            scheme: match self.tls {
                true => AMQPScheme::AMQPS,
                false => AMQPScheme::AMQP,
            },
            authority: AMQPAuthority {
                userinfo: AMQPUserInfo {
                    username: self.user.clone(),
                    password: self.password.clone(),
                },
                host: self.host.clone(),
                port: self.port,
            },
            vhost: self.virtual_host.clone(),
            query: Default::default(),
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self, self.resolve()) {
            (Self::Server(server), _) => server.fmt(f),
            // lapin's `Debug` hides the password. Its `Display` does not.
            (Self::Uri(_), Ok(uri)) => fmt::Debug::fmt(&uri, f),
            (Self::Uri(_), Err(_)) => f.write_str("<unusable URI>"),
        }
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_uri(), f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(uri: &str) -> Result<AMQPUri, Vec<String>> {
        Address::Uri(uri.to_owned()).resolve()
    }

    #[test]
    fn a_uri_and_its_parts_mean_the_same() {
        let server = Server {
            host: "rabbit".to_owned(),
            port: 5671,
            tls: true,
            user: "me".to_owned(),
            password: "p@ss/".to_owned(),
            ..Server::default()
        };
        let parts = Address::Server(server).resolve();
        assert!(parts.is_ok());
        assert_eq!(resolve("amqps://me:p%40ss%2F@rabbit"), parts);
        assert_eq!(resolve("amqps://me:p@ss%2F@rabbit:5671/"), parts);
        assert_eq!(resolve("amqps://me:p%40ss%2F@rabbit/%2f"), parts);
    }

    #[test]
    fn nothing_that_is_missing_is_assumed() {
        let missing = |parts: &[&str]| {
            Err(Vec::from_iter(
                parts.iter().map(|part| format!("`address` has no {part}")),
            ))
        };
        assert_eq!(resolve("amqp://"), missing(&["host", "user", "password"]));
        assert_eq!(resolve("amqp://me@rabbit"), missing(&["password"]));
        assert_eq!(resolve("amqp://:pw@rabbit"), missing(&["user"]));
        let parts = Address::Server(Server::default()).resolve();
        assert_eq!(parts, missing(&["user", "password"]));
    }

    #[test]
    fn no_mistake_and_no_debug_output_shows_the_password() {
        let mistakes = [
            "amqp://me:marker@rabbit:0",
            "amqp://me:marker@rabbit:65536",
            "amqp://me:a@marker/b@rabbit",
            "amqp://me:1?marker@rabbit",
            "amqp://me:marker",
            "marker://me:pw@rabbit",
            "me:marker@rabbit",
        ];
        for uri in mistakes {
            let shown = format!(
                "{:?} {:?}",
                resolve(uri).unwrap_err(),
                Address::Uri(uri.into())
            );
            assert!(!shown.contains("marker"), "{shown}");
        }
        let server = Address::Server(Server {
            password: "marker".to_owned(),
            ..Server::default()
        });
        let shown = format!(
            "{server:?} {:?}",
            Address::Uri("amqp://me:marker@rabbit".into())
        );
        assert!(
            shown.contains("rabbit") && !shown.contains("marker"),
            "{shown}"
        );
    }
}
