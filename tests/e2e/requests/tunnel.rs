//! HTTPS, private certificate authorities and proxies, all on loopback.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::Stdio;

use rustls::NamedGroup;
use rustls::server::Acceptor;

use crate::support::node::{node_command, tools_dir};
use crate::support::{Process, World, assert_fails, finish};

#[test]
fn proxies_and_private_authorities_work_by_the_usual_variables() {
    let world = World::new();
    let new_key = "req -x509 -newkey rsa:2048 -nodes -days 2";
    world.openssl(&format!("{new_key} -subj /CN=authority -keyout ca.key -out ca.pem"));
    world.openssl(&format!(
        "{new_key} -subj /CN=tenant -keyout tenant.key -out tenant.pem -CA ca.pem -CAkey ca.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    ));
    let origin = world.tenant.origin();
    let mut tunnel = node_command();
    tunnel.arg(tools_dir().join("tunnel.js")).args([
        origin.rsplit(':').next().unwrap(),
        "tenant.key",
        "tenant.pem",
    ]);
    let mut tunnel = Process(tunnel.current_dir(world.project()).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(tunnel.0.stdout.take().unwrap()).lines().map(Result::unwrap);
    let ports = lines.next().unwrap();
    let (secure, proxy) = ports.split_once(' ').unwrap();

    let run = |variables: &[(&str, &str)]| {
        let mut command = world.command();
        command.env_remove("HTTPS_PROXY").env("SFCC_SCAPI_BASE_URL", format!("https://127.0.0.1:{secure}"));
        finish(command.envs(variables.iter().copied()).args([
            "--json",
            "-e",
            "(await scapi.call('getCatalogs')).status",
        ]))
        .json()
    };
    // A project can't widen the trust.
    world.write(".env", "SSL_CERT_FILE=ca.pem\nNODE_EXTRA_CA_CERTS=ca.pem\n");
    assert_fails(&run(&[]), "SCAPI_NETWORK_ERROR", &["certificate", "SSL_CERT_FILE"]);
    assert!(world.tenant.api_requests().is_empty());
    assert_fails(&run(&[("NODE_EXTRA_CA_CERTS", "none.pem")]), "SCAPI_CONFIG_INVALID", &["none.pem"]);
    for variable in ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"] {
        assert_eq!(run(&[(variable, "ca.pem")])["result"], 200, "{variable}");
    }

    let (trust, proxy) = (("SSL_CERT_FILE", "ca.pem"), format!("http://127.0.0.1:{proxy}"));
    assert_eq!(run(&[trust, ("HTTPS_PROXY", &proxy), ("NO_PROXY", "127.0.0.1")])["result"], 200);
    assert_eq!(run(&[trust, ("HTTPS_PROXY", &proxy)])["result"], 200);
    drop(tunnel);
    assert_eq!(lines.collect::<Vec<_>>(), [format!("127.0.0.1:{secure}")]);
}

#[test]
fn a_post_quantum_key_exchange_is_the_first_choice() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("https://{}", listener.local_addr().unwrap());
    let world = World::new();
    let mut command = world.command();
    command.env_remove("HTTPS_PROXY").env("SFCC_SCAPI_BASE_URL", origin);
    let _client = Process(command.args(["-e", "await scapi.call('getCatalogs')"]).spawn().unwrap());

    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut acceptor = Acceptor::default();
        while acceptor.read_tls(&mut stream).unwrap() > 0 {
            if let Some(accepted) = acceptor.accept().unwrap() {
                return sender.send(accepted.client_hello().named_groups().unwrap().to_vec()).unwrap();
            }
        }
    });
    let offered = receiver.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    assert_eq!(offered[0], NamedGroup::X25519MLKEM768);
    // For a server that does not know it.
    assert!(offered.contains(&NamedGroup::X25519));
}
