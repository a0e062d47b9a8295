//! The download of the official archive, against a mirror on loopback.

#[path = "../build/official.rs"]
#[expect(dead_code, reason = "the real address is never used here")]
mod official;

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use flate2::Compression;
    use flate2::write::GzEncoder;

    /// Downloads from a mirror that answers once. Gives the request line, and the archive or the error.
    fn download(status: &'static str, body: Vec<u8>) -> (String, Result<Vec<u8>, String>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = format!("http://{}", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let reply = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[reply.as_bytes(), &body].concat()).unwrap();
            head[0].clone()
        });
        let folder = tempfile::tempdir().unwrap();
        let archive = folder.path().join("libv8.a");
        let outcome = super::official::download(&mirror, "some-target", &archive);
        let outcome = outcome.map(|()| std::fs::read(&archive).unwrap()).map_err(|error| error.to_string());
        (server.join().unwrap(), outcome)
    }

    fn gzip(bytes: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn unpacks_the_archive_of_the_pinned_version() {
        let (request, archive) = download("200 OK", gzip(b"!<arch>\n"));
        assert_eq!(archive.unwrap(), b"!<arch>\n");
        let (_, pinned) = include_str!("../../../Cargo.toml").split_once("\nv8 = { version = \"=").unwrap();
        let (version, _) = pinned.split_once('"').unwrap();
        assert_eq!(request, format!("GET /v{version}/librusty_v8_release_some-target.a.gz HTTP/1.1"));
    }

    #[test]
    fn a_missing_archive_names_the_address_and_the_status() {
        let error = download("404 Not Found", Vec::new()).1.unwrap_err();
        assert!(error.contains("some-target.a.gz") && error.contains("404"), "{error}");
    }

    #[test]
    fn a_cut_archive_is_refused() {
        let mut packed = gzip(b"!<arch>\n");
        packed.truncate(packed.len() - 6);
        assert!(download("200 OK", packed).1.unwrap_err().starts_with("can't unpack"));
    }
}
