//! Logging in and encrypting.

use std::fmt;

use crate::KafkaOptions;

const PLAIN: &str = "PLAIN";

/// A login by password.
#[derive(Clone)]
pub struct Sasl {
    mechanism: &'static str,
    user: String,
    password: String,
}

impl Sasl {
    /// SASL/PLAIN, which sends the password as it is. Use it with [`Tls`].
    pub fn plain(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self::new(PLAIN, user.into(), password.into())
    }

    /// SCRAM-SHA-256. It needs the feature `tls`.
    pub fn scram_sha_256(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self::new("SCRAM-SHA-256", user.into(), password.into())
    }

    /// SCRAM-SHA-512. It needs the feature `tls`.
    pub fn scram_sha_512(user: impl Into<String>, password: impl Into<String>) -> Self {
        Self::new("SCRAM-SHA-512", user.into(), password.into())
    }

    fn new(mechanism: &'static str, user: String, password: String) -> Self {
        Self {
            mechanism,
            user,
            password,
        }
    }

    pub(crate) fn is_complete(&self) -> bool {
        !self.user.is_empty() && !self.password.is_empty()
    }
}

impl fmt::Debug for Sasl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sasl")
            .field("mechanism", &self.mechanism)
            .field("user", &self.user)
            .finish_non_exhaustive()
    }
}

/// TLS. The broker's certificate and name are verified.
#[derive(Clone, Debug, Default)]
pub struct Tls {
    /// Certificates in PEM form to trust in place of the system's. Default: the system's.
    pub roots: Option<String>,
    /// What the clients show to a broker that asks. Default: nothing.
    pub identity: Option<Identity>,
}

/// A client certificate.
#[derive(Clone)]
pub struct Identity {
    /// The chain, in PEM form.
    pub certificate: String,
    /// Its private key, in PEM form.
    pub key: String,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

/// `sasl` and `tls` as librdkafka's settings.
pub fn settings(options: &KafkaOptions) -> Vec<(&'static str, &str)> {
    let protocol = match (&options.sasl, &options.tls) {
        (None, None) => return Vec::new(),
        (None, Some(_)) => "ssl",
        (Some(_), None) => "sasl_plaintext",
        (Some(_), Some(_)) => "sasl_ssl",
    };
    let mut settings = vec![("security.protocol", protocol)];
    if let Some(sasl) = &options.sasl {
        settings.extend([
            ("sasl.mechanisms", sasl.mechanism),
            ("sasl.username", &sasl.user),
            ("sasl.password", &sasl.password),
        ]);
    }
    if let Some(tls) = &options.tls {
        settings.extend(tls.roots.as_deref().map(|roots| ("ssl.ca.pem", roots)));
        if let Some(identity) = &tls.identity {
            settings.push(("ssl.certificate.pem", &identity.certificate));
            settings.push(("ssl.key.pem", &identity.key));
        }
    }
    settings
}

/// Whether a setting works only with the feature `tls`.
pub fn needs_openssl(name: &str, value: &str) -> bool {
    let value = value.trim().to_ascii_uppercase();
    match name {
        "security.protocol" => value.ends_with("SSL"),
        "sasl.mechanisms" => value.starts_with("SCRAM") || value == "OAUTHBEARER",
        _ => name.starts_with("ssl.") || name == "enable.ssl.certificate.verification",
    }
}
