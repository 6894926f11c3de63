//! Fetching a page for a model, without letting it reach this machine's own network.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use llm::web::{causes, client, retry_after};
use reqwest::{
    StatusCode, Url,
    header::{CONTENT_TYPE, LOCATION},
    redirect::Policy,
};

/// The most that is read of one answer, and the time that it may take with its redirects.
const MAX_BYTES: usize = 2 << 20;
const MAX_TIME: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;

/// What a server answered, after any redirects.
pub(crate) struct Answer {
    pub status: StatusCode,
    /// Its content type.
    pub kind: String,
    pub retry_after: Option<Duration>,
    pub body: String,
}

impl Answer {
    pub fn successful(self) -> Result<Answer, String> {
        let status = self.status;
        if status.is_success() { Ok(self) } else { Err(format!("the server answered {status}")) }
    }
}

/// Only the origin of `server`, which the user chose, may be private, and only it is told `contact`.
pub(crate) async fn fetch(url: Url, server: &Url, contact: Option<&str>) -> Result<Answer, String> {
    let late = |_| Err(format!("it took more than {MAX_TIME:?}"));
    tokio::time::timeout(MAX_TIME, follow(url, server, contact)).await.unwrap_or_else(late)
}

async fn follow(mut url: Url, server: &Url, contact: Option<&str>) -> Result<Answer, String> {
    for _ in 0..=MAX_REDIRECTS {
        let mut http = client(&url).redirect(Policy::none());
        if url.origin() != server.origin() {
            // The connection goes to the addresses that were checked, whatever the name resolves to next.
            let addresses = public_addresses(&url).await?;
            http = http.no_proxy().resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
        } else if let Some(contact) = contact {
            let version = env!("CARGO_PKG_VERSION");
            http = http.user_agent(format!("chessbench-bot/{version} ({contact})"));
        }
        let mut response =
            http.build().map_err(causes)?.get(url.clone()).send().await.map_err(causes)?;
        let header = |name| response.headers().get(name)?.to_str().ok().map(str::to_owned);
        let [kind, location] = [CONTENT_TYPE, LOCATION].map(|it| header(it).unwrap_or_default());
        let (status, retry_after) = (response.status(), retry_after(response.headers()));
        if status.is_redirection() {
            url = url.join(&location).map_err(|error| error.to_string())?;
            continue;
        }
        let mut bytes = Vec::new();
        while bytes.len() < MAX_BYTES
            && let Some(chunk) = response.chunk().await.map_err(causes)?
        {
            bytes.extend_from_slice(&chunk);
        }
        let body = String::from_utf8_lossy(&bytes).into_owned();
        return Ok(Answer { status, kind, retry_after, body });
    }
    Err("it redirects too often".to_owned())
}

async fn public_addresses(url: &Url) -> Result<Vec<SocketAddr>, String> {
    let host = url.host_str().filter(|_| matches!(url.scheme(), "http" | "https"));
    let host = host.ok_or("only http and https are read")?.trim_matches(['[', ']']);
    let found =
        tokio::net::lookup_host((host, url.port_or_known_default().unwrap_or_default())).await;
    let addresses: Vec<_> = found.map_err(|error| error.to_string())?.collect();
    match addresses.iter().all(|address| is_public(address.ip())) {
        true => Ok(addresses),
        false => Err("it leads to a private address, which is refused".to_owned()),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(v4) => {
            let is_reserved = matches!(
                v4.octets(),
                [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18..20, ..]
            );
            let is_local = v4.is_private() || v4.is_loopback() || v4.is_link_local();
            !(is_reserved || is_local || v4.is_documentation())
        }
        // Global unicast, less the ranges that tunnel to IPv4 or are set aside.
        IpAddr::V6(v6) => match v6.segments() {
            [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] => false,
            [first, ..] => (0x2000..0x3fff).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_global_addresses_are_public() {
        let private = "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 \
            255.255.255.255 :: ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1";
        for (addresses, expected) in
            [(private, false), ("1.2.3.4 172.32.0.1 100.128.0.1 2a00::1 ::ffff:1.2.3.4", true)]
        {
            for address in addresses.split_whitespace() {
                assert_eq!(super::is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
