//! The address guard. Other addresses are only classified; every URL here is a mock's own.

use serde_json::json;
use tool_runtime::{ErrorKind, discover};
use tools::http::{AllowedHost, Network, is_public};

use crate::support::{Agent, Mock, Reply};

fn allowing(hosts: &[&str]) -> Agent {
    Agent::approved(discover!(tools::http).provide(Network::allowing(
        hosts.iter().map(|host| host.parse().unwrap()),
    )))
}

async fn inner_service() -> Mock {
    Mock::start(|_, _| Reply::bytes(200, "text/plain", "inner")).await
}

#[test]
fn only_the_public_internet_is_public() {
    let private = "0.0.0.0 10.1.2.3 100.64.0.1 100.127.255.255 127.0.0.1 127.255.0.1 169.254.1.1 172.16.0.1 172.31.255.255 \
        192.0.0.8 192.168.1.1 198.19.0.1 203.0.113.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 \
        64:ff9b::a00:1 64:ff9b:1::1 fc00::1 fd12::1 fe80::1 fec0::1 ff02::1 2001::1 2001:db8::1 2002:7f00:1::";
    let public = "1.2.3.4 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 192.169.0.0 \
        223.255.255.255 ::ffff:1.2.3.4 64:ff9b::102:304 2001:200::1 2a00::1";
    for (addresses, expected) in [(private, false), (public, true)] {
        for address in addresses.split_whitespace() {
            assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
        }
    }
}

#[tokio::test]
async fn loopback_is_refused_however_it_is_spelled() {
    let inner = inner_service().await;
    let agent = allowing(&[]);
    for host in [
        "127.0.0.1",
        "localhost",
        "LOCALHOST",
        "127.1",
        "2130706433",
        "0x7f.0.0.1",
        "[::ffff:127.0.0.1]",
        "user@127.0.0.1",
    ] {
        for method in ["GET", "POST"] {
            let arguments =
                json!({ "url": format!("http://{host}:{}/", inner.port), "method": method });
            agent
                .fails("http_request", arguments, ErrorKind::Denied, "--allow-host")
                .await;
        }
    }
    assert!(inner.received().is_empty());
}

#[tokio::test]
async fn every_redirect_is_checked() {
    let inner = inner_service().await;
    let outer = Mock::start(|request, _| Reply::redirect(302, &request.query["to"])).await;
    let agent = allowing(&[&format!("127.0.0.1:{}", outer.port)]);
    let own_file = tempfile::NamedTempFile::new().unwrap();
    for (target, words) in [
        (inner.url.clone(), "--allow-host"),
        (format!("http://localhost:{}", inner.port), "--allow-host"),
        (
            format!("file://{}", own_file.path().display()),
            "only http and https",
        ),
    ] {
        agent
            .fails(
                "http_request",
                json!({ "url": format!("{}/?to={target}", outer.url) }),
                ErrorKind::Denied,
                words,
            )
            .await;
    }
    assert!(inner.received().is_empty());
}

#[tokio::test]
async fn the_operator_can_allow_a_host() {
    let inner = inner_service().await;
    let by_name = format!("http://localhost:{}", inner.port);
    for (allowed, url) in [
        ("127.0.0.1", &inner.url),
        ("LocalHost", &by_name),
        (&by_name, &by_name),
    ] {
        assert_eq!(
            allowing(&[allowed])
                .ok("http_request", json!({ "url": url }))
                .await["data"],
            "inner"
        );
    }
    for good in ["::1", "[::1]", "[::1]:80", "intranet:8080"] {
        assert!(good.parse::<AllowedHost>().is_ok(), "{good}");
    }
    for bad in [
        "",
        "*.internal",
        "10.0.0.0/8",
        "host:port",
        "http://host/only/this",
    ] {
        assert!(bad.parse::<AllowedHost>().is_err(), "{bad}");
    }
}
