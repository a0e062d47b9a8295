//! Which user of this machine is at the other end of a loopback connection.

use std::net::SocketAddr;

use nix::unistd::Uid;

/// Whether Linux lists the client's socket as another user's. Root counts as ours, since it could read our memory
/// anyway and relays Windows' browser under WSL. Other systems list nothing. It blocks.
pub fn is_another_user(client: SocketAddr, own_port: u16) -> bool {
    let (client_port, own_port) = (format!(":{:04X}", client.port()), format!(":{own_port:04X}"));
    let is_foreign = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, remote, _, _, _, _, owner, ..]
            if local.ends_with(&client_port) && remote.ends_with(&own_port) =>
        {
            owner.parse().map(Uid::from_raw).is_ok_and(|owner| owner != Uid::effective() && !owner.is_root())
        }
        _ => false,
    };
    // An IPv6 socket can reach an IPv4 address too.
    let mut tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(std::fs::read_to_string);
    tables.any(|table| table.lines().any(is_foreign))
}
