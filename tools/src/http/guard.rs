//! Keeps a model's requests off the operator's own network.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use reqwest::ClientBuilder;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::header::{ACCEPT, ACCEPT_LANGUAGE, RANGE, USER_AGENT};
use tokio::time::Instant;
use tool_runtime::{Effect, ErrorKind, ToolContext, ToolError};
use url::{Host, Url};

use super::{consent, is_public};
use crate::net::{Client, RawResponse, Request, Safety, SettingError};

const MAX_REDIRECTS: usize = 10;

/// A host that the operator names: `name` for every port, or `name:port`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AllowedHost {
    host: Host,
    port: Option<u16>,
}

impl AllowedHost {
    fn matches(&self, url: &Url) -> bool {
        url.host().is_some_and(|host| self.host == host)
            && (self.port.is_none() || self.port == url.port_or_known_default())
    }
}

impl FromStr for AllowedHost {
    type Err = SettingError;

    fn from_str(text: &str) -> Result<Self, SettingError> {
        let text = text.trim();
        let parsed = if let Ok(address) = text.parse::<Ipv6Addr>() {
            Some((Host::Ipv6(address), None))
        } else if let Ok(host) = Host::parse(text) {
            Some((host, None))
        } else if text.contains("://") {
            let origin = Url::parse(text).ok().filter(|url| url.path() == "/");
            origin.and_then(|url| Some((url.host()?.to_owned(), url.port_or_known_default())))
        } else {
            text.rsplit_once(':')
                .and_then(|(host, port)| Some((Host::parse(host).ok()?, Some(port.parse().ok()?))))
        };
        match parsed {
            Some((host, port)) if !text.contains('*') => Ok(Self { host, port }),
            _ => Err(SettingError(
                "name one host, such as `localhost` or `10.0.0.5:8080`".into(),
            )),
        }
    }
}

/// The network as `http_request` sees it: public addresses, and the hosts that the operator allows.
pub struct Network {
    allowed: Vec<AllowedHost>,
    /// The hosts that need no consent, or `None` when no host needs it.
    trusted: Option<Vec<AllowedHost>>,
    guarded: Client,
    open: Client,
}

impl Default for Network {
    fn default() -> Self {
        Self::allowing([])
    }
}

impl Network {
    /// The public internet and these hosts.
    pub fn allowing(hosts: impl IntoIterator<Item = AllowedHost>) -> Self {
        Self {
            allowed: hosts.into_iter().collect(),
            trusted: None,
            // A proxy would resolve names itself, out of the guard's sight.
            guarded: Client::new(|builder| builder.no_proxy().dns_resolver(PublicOnly)),
            open: Client::new(ClientBuilder::no_proxy),
        }
    }

    /// Makes every host but these need consent, once in each of a user's sessions. Use it when
    /// the model can also read private data, which it could otherwise send away in a URL.
    #[must_use]
    pub fn confirm_hosts_except(mut self, hosts: impl IntoIterator<Item = AllowedHost>) -> Self {
        self.trusted = Some(hosts.into_iter().collect());
        self
    }

    /// The URL's host, if it needs consent.
    fn untrusted_host<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let is_trusted = self.trusted.as_ref()?.iter().any(|host| host.matches(url));
        url.host_str().filter(|_| !is_trusted)
    }

    /// The client for a URL, unless the URL alone shows that it is out of bounds.
    fn client_for(&self, url: &Url) -> Result<&Client, ToolError> {
        let Some(host) = url
            .host()
            .filter(|_| matches!(url.scheme(), "http" | "https"))
        else {
            return Err(ToolError::new(
                ErrorKind::Denied,
                format!(
                    "only http and https URLs can be fetched, not `{}:`",
                    url.scheme()
                ),
            ));
        };
        if self.allowed.iter().any(|allowed| allowed.matches(url)) {
            return Ok(&self.open);
        }
        let address = match host {
            Host::Domain(_) => return Ok(&self.guarded),
            Host::Ipv4(address) => IpAddr::from(address),
            Host::Ipv6(address) => IpAddr::from(address),
        };
        if is_public(address) {
            Ok(&self.guarded)
        } else {
            Err(not_public(&host.to_string()))
        }
    }

    /// Sends a request once it has the consent that it needs, and leaves in it the URL that answered.
    ///
    /// Only reads are redirected: consent to a change covers the URL that was shown.
    pub(super) async fn fetch(
        &self,
        request: &mut Request,
        ctx: &ToolContext,
    ) -> Result<RawResponse, ToolError> {
        for _ in 0..=MAX_REDIRECTS {
            let client = (self.client_for(&request.url))
                .map_err(|error| error.with_effect(Effect::Nothing))?;
            // Consent comes before the name is resolved, because a DNS query can carry data too.
            let asked = Instant::now();
            consent::obtain(ctx, request, self.untrusted_host(&request.url)).await?;
            request.deadline += asked.elapsed();

            let reply = client.send(request).await?;
            let is_redirect = request.safety == Safety::Safe
                && matches!(reply.status.as_u16(), 301..=303 | 307 | 308);
            let location = reply.headers.get("location").filter(|_| is_redirect);
            let Some(next) = location.and_then(|to| {
                request
                    .url
                    .join(&String::from_utf8_lossy(to.as_bytes()))
                    .ok()
            }) else {
                return Ok(reply);
            };
            if next.origin() != request.url.origin() {
                // Any other header may be a credential, whatever its name.
                let harmless = [ACCEPT, ACCEPT_LANGUAGE, RANGE, USER_AGENT].into_iter();
                request.headers = harmless
                    .filter_map(|name| Some((name.clone(), request.headers.remove(name)?)))
                    .collect();
            }
            request.url = next;
        }
        Err(ToolError::failed(format!(
            "gave up after {MAX_REDIRECTS} redirects"
        )))
    }
}

/// The connection uses the very addresses that were checked, so a name cannot change in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let addresses: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            if addresses.iter().all(|address| is_public(address.ip())) {
                Ok(Box::new(addresses.into_iter()) as Addrs)
            } else {
                Err(not_public(name.as_str()).into())
            }
        })
    }
}

fn not_public(host: &str) -> ToolError {
    let message = format!(
        "{host} is a loopback, private or reserved address; the operator can allow it with --allow-host"
    );
    ToolError::new(ErrorKind::Denied, message)
}
