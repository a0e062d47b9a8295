//! The choice of V8's source, and the fetch of the official archive from a mirror on loopback or in a folder.

#[path = "../build/official.rs"]
#[expect(dead_code, reason = "the real address is never used here")]
mod official;
#[path = "../build/source.rs"]
mod source;

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;

    use super::official::{self, Failure};
    use super::source::Source;

    /// `!<arch>\n`, as `gzip --no-name` packs it.
    const PACKED: &[u8] =
        b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x53\xb4\x49\x2c\x4a\xce\xb0\xe3\x02\0\xc1\x2d\xc0\xb1\x08\0\0\0";
    /// What `sha256sum` says of those bytes.
    const CHECKSUM: &str = "2d14902d807279eebb6d8ed21d84bbfcf48641dae0b284f57b83e16475b9e3bd";

    fn pinned_version() -> &'static str {
        let (_, pinned) = include_str!("../../../Cargo.toml").split_once("\nv8 = { version = \"=").unwrap();
        pinned.split_once('"').unwrap().0
    }

    fn fetch(mirror: &str, checksum: Option<&str>) -> Result<Vec<u8>, Failure> {
        let folder = tempfile::tempdir().unwrap();
        let archive = folder.path().join("libv8.a");
        official::fetch(mirror, "some-target", checksum, &archive).map(|()| std::fs::read(&archive).unwrap())
    }

    /// Downloads from a mirror that answers once. Gives the request line, and the archive or the error.
    fn download(
        status: &'static str,
        body: &'static [u8],
        checksum: Option<&str>,
    ) -> (String, Result<Vec<u8>, Failure>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = format!("http://{}", listener.local_addr().unwrap());
        let server = std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(Result::unwrap);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let reply = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len());
            stream.write_all(&[reply.as_bytes(), body].concat()).unwrap();
            head[0].clone()
        });
        let outcome = fetch(&mirror, checksum);
        (server.join().unwrap(), outcome)
    }

    /// Chooses under these variables, and the repository's own unless they replace it.
    fn choose(variables: &[(&str, &str)]) -> Result<Source, String> {
        let all = [variables, &[("RUSTY_V8_ARCHIVE", "/clone/worker/v8-link/empty.a")]].concat();
        Source::choose(|wanted| {
            all.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string())
        })
    }

    #[test]
    fn unpacks_the_archive_of_the_pinned_version() {
        let (request, archive) = download("200 OK", PACKED, Some(CHECKSUM));
        assert_eq!(archive.unwrap(), b"!<arch>\n");
        let version = pinned_version();
        assert_eq!(request, format!("GET /v{version}/librusty_v8_release_some-target.a.gz HTTP/1.1"));
    }

    #[test]
    fn a_missing_archive_names_the_address_and_the_status() {
        let outcome = download("404 Not Found", b"", None).1;
        let Err(Failure::Unavailable(cause)) = outcome else { panic!("{outcome:?}") };
        assert!(cause.contains("some-target.a.gz") && cause.contains("404"), "{cause}");
    }

    #[test]
    fn a_cut_archive_is_refused() {
        let outcome = download("200 OK", &PACKED[..PACKED.len() - 6], None).1;
        assert!(
            matches!(&outcome, Err(Failure::Refused(cause)) if cause.starts_with("can't unpack")),
            "{outcome:?}"
        );
    }

    #[test]
    fn an_archive_with_another_checksum_is_refused() {
        let pinned = official::pinned_checksum("aarch64-apple-darwin").unwrap();
        let outcome = download("200 OK", PACKED, Some(pinned)).1;
        let Err(Failure::Refused(cause)) = outcome else { panic!("{outcome:?}") };
        assert!(cause.contains(pinned) && cause.contains(CHECKSUM), "{cause}");
    }

    #[test]
    fn a_folder_serves_as_a_mirror_and_is_verified_too() {
        let folder = tempfile::tempdir().unwrap();
        let mirror = folder.path().to_str().unwrap();
        assert!(fetch(mirror, None).unwrap_err().to_string().starts_with(&format!("can't read {mirror}/v")));

        let release = folder.path().join(format!("v{}", pinned_version()));
        std::fs::create_dir(&release).unwrap();
        std::fs::write(release.join("librusty_v8_release_some-target.a.gz"), PACKED).unwrap();
        assert_eq!(fetch(mirror, Some(&CHECKSUM.to_uppercase())).unwrap(), b"!<arch>\n");
        assert!(matches!(fetch(mirror, Some(&"0".repeat(64))), Err(Failure::Refused(_))));
        assert!(fetch("relative", None).unwrap_err().to_string().contains("absolute path"));
    }

    #[test]
    fn only_a_user_who_chose_nothing_gets_a_second_source() {
        let official = |mirror: Option<&str>, checksum: Option<&str>| {
            Ok(Source::Official { mirror: mirror.map(String::from), checksum: checksum.map(String::from) })
        };
        assert_eq!(choose(&[]), Ok(Source::FirstAvailable));
        assert_eq!(choose(&[("RUSTY_V8_MIRROR", "/mirror")]), official(Some("/mirror"), None));
        assert_eq!(choose(&[("SCAPI_V8_SHA256", "abc")]), official(None, Some("abc")));
        assert_eq!(choose(&[("SCAPI_V8_SOURCE", "official")]), official(None, None));
        assert_eq!(choose(&[("SCAPI_V8_SOURCE", "conda-forge")]), Ok(Source::CondaForge));
        assert_eq!(choose(&[("RUSTY_V8_ARCHIVE", "/own.a")]), Ok(Source::LeftToTheCrate));
    }

    #[test]
    fn a_setting_that_cannot_be_honoured_stops_the_build() {
        let (own, conda) = (("RUSTY_V8_ARCHIVE", "/own.a"), ("SCAPI_V8_SOURCE", "conda-forge"));
        let pin = ("SCAPI_V8_SHA256", "abc");
        for variables in [&[own, pin][..], &[own, conda], &[conda, pin], &[("SCAPI_V8_SOURCE", "other")]] {
            assert!(choose(variables).is_err(), "{variables:?}");
        }
    }
}
