//! Where a request comes from: its address, and the site whose page sent it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use actix_web::HttpRequest;
use roundtable_config::HttpSettings;
use url::{Host, Url};

const FORWARDED_FOR: &str = "x-forwarded-for";

pub(crate) fn header<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or_default())
}

/// The nearest address that is not a trusted proxy. What lies beyond it in `X-Forwarded-For` is hearsay.
pub(crate) fn address(request: &HttpRequest, settings: &HttpSettings) -> IpAddr {
    let mut address = peer(request);
    let lines: Vec<_> = request.headers().get_all(FORWARDED_FOR).collect();
    let mut hops = lines.iter().rev().flat_map(|line| line.as_bytes().rsplit(|&byte| byte == b','));
    while settings.trusted_proxies.contains(&address)
        && let Some(hop) = hops.next().and_then(|hop| str::from_utf8(hop).ok()?.trim().parse::<IpAddr>().ok())
    {
        address = hop.to_canonical();
    }
    address
}

/// What a rate is counted by. One IPv6 subscriber has a whole /64.
pub(crate) fn network(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        IpAddr::V4(_) => address,
    }
}

/// Whether a program on this machine asks directly. A proxy here gives itself away by its headers or the host
/// that was asked for, and so does a web page whose name was pointed at this machine.
pub(crate) fn is_local(request: &HttpRequest) -> bool {
    let is_forwarded =
        [FORWARDED_FOR, "forwarded", "x-real-ip"].iter().any(|name| header(request, name).is_some());
    let names_loopback = asked_for(request).as_ref().and_then(Url::host).is_some_and(|host| match host {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    });
    peer(request).is_loopback() && names_loopback && !is_forwarded
}

/// Whether a browser says that one of our own pages sent it; nothing if no browser says anything. No page can
/// set either header.
pub(crate) fn is_own_page(request: &HttpRequest, settings: &HttpSettings) -> Option<bool> {
    if let Some(site) = header(request, "sec-fetch-site") {
        return Some(site == "same-origin");
    }
    let origin = header(request, "origin")?;
    let mut own = asked_for(request).into_iter().chain(settings.public_url.clone());
    Some(own.any(|url| url.origin().ascii_serialization() == origin))
}

/// The scheme, host and port by which the caller knows the service.
pub(crate) fn asked_for(request: &HttpRequest) -> Option<Url> {
    let scheme = if request.app_config().secure() { "https" } else { "http" };
    // HTTP/2 has the host in the URI.
    let host = header(request, "host").or_else(|| Some(request.uri().authority()?.as_str()))?;
    Url::parse(&format!("{scheme}://{host}")).ok()
}

fn peer(request: &HttpRequest) -> IpAddr {
    request.peer_addr().map_or(Ipv4Addr::UNSPECIFIED.into(), |peer| peer.ip().to_canonical())
}
