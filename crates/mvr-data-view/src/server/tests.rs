use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use mvr_data::{ErrorKind, Progress};

use crate::fixtures::{Fixture, HOSTILE};
use crate::links::{Link, PayloadLink, Side, Size};
use crate::{ViewOptions, Viewer};

struct Answer {
    /// The status line and the headers.
    head: String,
    body: Vec<u8>,
}

/// Where a viewer answers.
struct Place {
    socket: SocketAddr,
    secret: String,
}

/// `start` is the method and the path, in which `./` stands for the first page's. Each of `headers` is a line.
fn ask(place: &Place, start: &str, headers: &[&str]) -> Answer {
    let start = start.replacen(" ./", &format!(" /{}/", place.secret), 1);
    let mut stream = TcpStream::connect(place.socket).unwrap();
    write!(stream, "{start} HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n", headers.join("\r\n")).unwrap();
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).unwrap();
    let body = bytes.split_off(bytes.windows(4).position(|four| four == b"\r\n\r\n").unwrap() + 4);
    Answer { head: String::from_utf8(bytes).unwrap(), body }
}

/// Serves the fixture while `test` runs, and checks that it then stops.
fn with_server(test: impl FnOnce(&Place)) {
    let fixture = Fixture::new();
    let viewer = Viewer::new(&fixture.both(), &ViewOptions::default()).unwrap();
    let place = Place { socket: viewer.socket, secret: viewer.secret.clone() };
    let progress = Progress::new();
    let watcher = progress.clone();
    let server = std::thread::spawn(move || watcher.watch(|| viewer.serve()));
    test(&place);
    progress.cancel();
    assert_eq!(server.join().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
}

fn payload(component: usize, size: Option<Size>) -> String {
    format!("GET {}", PayloadLink { of: Side::Objects, id: HOSTILE.into(), component, size }.href())
}

#[test]
fn it_only_reads_and_only_for_this_machine() {
    with_server(|place| {
        assert!(place.socket.ip().is_loopback());
        for (start, host, status) in [
            ("GET ./style.css", "Host: 127.0.0.1:1", "200"),
            ("GET ./style.css", "Host: localhost", "200"),
            ("GET ./", "Host: example.invalid", "403"),
            ("GET ./", "Host: localhost.example.invalid", "403"),
            ("GET ./", "Accept: */*", "403"),
            ("POST ./", "Host: localhost", "405"),
            ("GET ./../manifest.json", "Host: localhost", "404"),
            ("GET ./list?of=nothing", "Host: localhost", "400"),
        ] {
            let head = ask(place, start, &[host]).head;
            assert!(head.starts_with(&format!("HTTP/1.1 {status}")), "{start}, {host}: {head}");
            assert!(head.contains("default-src 'none'"), "{head}");
        }
    });
}

#[test]
fn only_the_printed_address_answers() {
    with_server(|place| {
        let secret = &place.secret;
        let paths = ["/", "/style.css", "/list?of=objects", &format!("/{}/", &secret[1..]), &format!("/{secret}0/")];
        for path in paths {
            let answer = ask(place, &format!("GET {path}"), &["Host: localhost"]);
            let whole = answer.head + &String::from_utf8(answer.body).unwrap();
            assert!(whole.starts_with("HTTP/1.1 403") && !whole.contains(secret), "{path}: {whole}");
        }
        assert!(
            ask(place, &format!("GET /{secret}"), &["Host: localhost"]).head.contains(&format!("location: /{secret}/"))
        );
        let first_page = ask(place, "GET ./", &["Host: localhost"]).head;
        assert!(first_page.starts_with("HTTP/1.1 200") && !first_page.contains("cookie"), "{first_page}");
        with_server(|other| assert_ne!(other.secret, *secret));
    });
}

#[test]
fn a_document_is_sent_as_text_or_as_a_download() {
    with_server(|place| {
        for (component, media_type) in [(1, "text/plain"), (2, "application/octet-stream")] {
            let answer = ask(place, &payload(component, None), &["Host: localhost"]);
            assert!(answer.head.contains(&format!("content-type: {media_type}")), "{}", answer.head);
            assert!(answer.head.contains("content-security-policy: sandbox"), "{}", answer.head);
            assert_eq!(answer.body, HOSTILE.as_bytes());
        }
    });
}

#[test]
fn a_thumbnail_keeps_its_shape_and_a_range_is_honoured() {
    with_server(|place| {
        let thumbnail = ask(place, &payload(0, Some(Size::Thumbnail)), &["Host: localhost"]).body;
        assert_eq!(image::load_from_memory(&thumbnail).unwrap().into_rgb8().dimensions(), (256, 128));
        assert_eq!(ask(place, &payload(0, None), &["Host: localhost", "Range: bytes=1-3"]).body, b"PNG");
    });
}

#[test]
fn a_port_that_is_taken_is_named() {
    with_server(|place| {
        let options = ViewOptions { port: place.socket.port(), ..ViewOptions::default() };
        let error = Viewer::new(&Fixture::new().both(), &options).err().unwrap();
        assert!(error.to_string().contains(&format!("port {}", place.socket.port())), "{error}");
    });
}
