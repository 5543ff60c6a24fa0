//! Pure: where requests go, and through which proxy.

use ureq::Proxy;
use url::{Host, Url};

use super::{Link, setback::unreachable, token};
use crate::{
    env::Environment,
    tracker::{Failure, FailureKind},
};

pub fn endpoint(host: &str, replacement: Option<&str>) -> Result<Url, Failure> {
    let usual = match token::is_cloud(host) {
        true => format!("https://api.{host}/graphql"),
        false => format!("https://{host}/api/graphql"),
    };
    let safe = |url: &Url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url));
    Url::parse(replacement.unwrap_or(&usual)).ok().filter(safe).ok_or_else(|| match replacement {
        Some(_) => Failure::github(
            FailureKind::Unreachable,
            format!("{} is not an https URL, so the token was not sent there.", Link::VARIABLE),
            "Plain http is for loopback addresses only. Correct or unset it, and start again.",
        ),
        None => unreachable(format!("{host} is not a host name.")),
    })
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        name => name == Some(Host::Domain("localhost")),
    }
}

/// ureq would read the variables of our own process, and the operator's are in the harvest.
pub fn proxy(environment: &Environment, endpoint: &Url) -> Result<Option<Proxy>, Failure> {
    let first = |names: &[&'static str]| {
        let value = |name| environment.get(name)?.to_str().map(str::trim).filter(|value| !value.is_empty());
        names.iter().find_map(|&name| Some((name, value(name)?)))
    };
    let host = format!(".{}", endpoint.host_str().unwrap_or_default());
    let port = format!(":{}", endpoint.port_or_known_default().unwrap_or_default());
    let exempts = |entry: &str| {
        let domain = entry.strip_suffix(&port).unwrap_or(entry).trim_start_matches(['*', '.']);
        entry == "*" || (!domain.is_empty() && host.ends_with(&format!(".{}", domain.to_ascii_lowercase())))
    };
    let exempt =
        first(&["NO_PROXY", "no_proxy"]).is_some_and(|(_, list)| list.split([',', ' ']).any(exempts));
    let chosen = first(&["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"]);
    let invalid = |name| unreachable(format!("{name} is not the URL of a proxy."));
    (chosen.filter(|_| !exempt && !is_loopback(endpoint)))
        .map(|(name, url)| Proxy::new(url).map_err(|_| invalid(name)))
        .transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Platform;

    #[test]
    fn each_kind_of_host_has_its_endpoint_and_plain_http_is_for_loopback() {
        let url = |host, replacement| endpoint(host, replacement).ok().map(String::from);
        assert_eq!(url("github.com", None).unwrap(), "https://api.github.com/graphql");
        assert_eq!(url("acme.ghe.com", None).unwrap(), "https://api.acme.ghe.com/graphql");
        assert_eq!(url("git.example:8443", None).unwrap(), "https://git.example:8443/api/graphql");
        for allowed in
            ["http://127.0.0.1:9/graphql", "http://[::1]:9/", "http://localhost/", "https://git.example/"]
        {
            assert_eq!(url("github.com", Some(allowed)).unwrap(), allowed);
        }
        for refused in
            ["http://git.example/", "http://localhost.example/", "http://127.0.0.1@git.example/", "x"]
        {
            assert_eq!(url("github.com", Some(refused)), None, "{refused}");
        }
    }

    #[test]
    fn the_proxy_is_the_harvested_one_unless_the_host_is_exempt() {
        let through = |url: &str, no_proxy: &str| {
            let variables = [
                ("https_proxy", " proxy.example:3128 "),
                ("ALL_PROXY", "socks5://other.example"),
                ("NO_PROXY", no_proxy),
            ];
            let environment = Environment::new(Platform::Linux, variables);
            proxy(&environment, &url.parse().unwrap()).unwrap().map(|proxy| proxy.host().to_owned())
        };
        let api = "https://api.github.com/graphql";
        for other in ["", "hub.com", "localhost,,.example", "github.com:80"] {
            assert_eq!(through(api, other).as_deref(), Some("proxy.example"), "{other}");
        }
        for exempt in ["*", "GitHub.com", "a, .github.com", "*.github.com", "api.github.com:443"] {
            assert_eq!(through(api, exempt), None, "{exempt}");
        }
        assert_eq!(through("http://127.0.0.1:9/", ""), None);
    }
}
