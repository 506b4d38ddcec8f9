//! Who may read the dashboard.

use std::net::SocketAddr;
use std::path::Path;

/// Another host is a page from elsewhere whose name has been pointed at this machine.
pub fn is_own_host(host: &str) -> bool {
    // Any port will do, since a tunnel may change it.
    let name = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = name.map_or(host, |(name, _)| name);
    name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")
}

/// Whether a connection to this port is from another user of the machine, who could not read the
/// history's file either. Only Linux tells who owns a socket.
#[cfg(target_os = "linux")]
pub fn is_stranger(peer: SocketAddr, port: u16, history: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let has =
        |path: &Path, right: u32| path.metadata().is_ok_and(|about| about.mode() & right != 0);
    let is_public = |file: std::path::PathBuf| {
        has(&file, 0o004) && file.ancestors().skip(1).all(|up| has(up, 0o001))
    };
    let ends = [peer.port(), port].map(|port| format!(":{port:04X}"));
    let owner = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, remote, _, _, _, _, user, ..]
            if local.ends_with(&ends[0]) && remote.ends_with(&ends[1]) =>
        {
            user.parse::<u32>().ok()
        }
        _ => None,
    };
    let tables = ["tcp", "tcp6"].map(|name| std::fs::read_to_string(format!("/proc/net/{name}")));
    let mut owners = tables.iter().flatten().flat_map(|table| table.lines()).filter_map(owner);
    owners.any(|user| user != 0 && user != rustix::process::geteuid().as_raw())
        && !history.canonicalize().is_ok_and(is_public)
}

#[cfg(not(target_os = "linux"))]
pub fn is_stranger(_: SocketAddr, _: u16, _: &Path) -> bool {
    false
}
