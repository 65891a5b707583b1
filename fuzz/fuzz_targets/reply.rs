//! Any reply means the same however it is split, and a plain stream loses no row in silence.

#![no_main]

use tightwire::Result;
use tightwire::clickhouse::http::{
    Call, Endpoint, EndpointOptions, Exception, Interruption, Kind, Request,
};

const OPTIONS: EndpointOptions<'_> = EndpointOptions {
    url: "http://127.0.0.1",
    user: None,
    password: Some("secret"),
    database: None,
    retries: 0,
    max_output: 1 << 16,
};
/// The tag of the golden vectors, which seed the corpus.
const TAG: &str = "dngjzjnxkvlwkeua";

#[derive(Clone, Copy)]
struct Scene {
    kind: Kind,
    status: u16,
    is_compressed: bool,
    is_tagged: bool,
    is_cut: bool,
}

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    if let Some(found) = Exception::find(body) {
        assert!(found.start < body.len());
    }
    if let Ok(text) = str::from_utf8(body) {
        read_as_arguments(text);
    }
    // The length picks what the loop does not, so that a seed can be a reply as it is.
    let len = body.len();
    let calls = [(Kind::Stream, 200), (Kind::Query, 200), (Kind::Insert, 200), (Kind::Query, 500)];
    for (kind, status) in calls {
        for is_compressed in [false, true] {
            let (is_tagged, is_cut) = (len & 1 == 0, len & 2 == 0);
            let scene = Scene { kind, status, is_compressed, is_tagged, is_cut };
            let (rows, verdict) = receive(scene, body, usize::MAX);
            if !is_compressed {
                assert!(body.starts_with(&rows) && (verdict.is_err() || rows == body));
            }
            assert!(verdict.is_err() || status == 200 && !is_cut);
            let (split_rows, split_verdict) = receive(scene, body, 1 + len % 61 + len / 64);
            assert_eq!(verdict.is_ok(), split_verdict.is_ok());
            // After a bad block the client stops reading, so what follows may not be seen.
            if !is_compressed || verdict.is_ok() {
                assert_eq!((rows, verdict), (split_rows, split_verdict));
            }
        }
    }
});

fn receive(scene: Scene, body: &[u8], chunk_len: usize) -> (Vec<u8>, Result<Option<u32>>) {
    let sql = if scene.kind == Kind::Insert { "INSERT INTO t FORMAT TSV" } else { "SELECT 1" };
    let request = Request { kind: scene.kind, sql, settings: &[], dedup_token: None };
    let mut call = Call::new(&Endpoint::new(&OPTIONS).unwrap(), &request).unwrap();
    call.negotiate(if scene.is_compressed { b"26.1" } else { b"18.1" }).unwrap();
    let tag = [("X-ClickHouse-Exception-Tag".into(), TAG.into())];
    call.begin(scene.status, &tag[..usize::from(scene.is_tagged)]);

    let mut rows = Vec::new();
    let mut drain = |call: &mut Call| {
        while let more @ [_, ..] = call.read() {
            rows.extend_from_slice(more);
        }
    };
    for chunk in body.chunks(chunk_len) {
        if call.wants_more() {
            call.feed(chunk).unwrap();
            drain(&mut call);
        }
    }
    if scene.is_cut {
        call.interrupt(Interruption::Lost, "reset");
    } else {
        call.end();
    }
    drain(&mut call);
    (rows, call.verdict(0.0))
}

/// No text can break out of its parameter.
fn read_as_arguments(text: &str) {
    let url = &format!("http://{text}");
    if let Ok(endpoint) = Endpoint::new(&EndpointOptions { url, ..OPTIONS }) {
        assert!(!endpoint.address().contains(['@', '?', '#', ' ', '\r', '\n']));
    }
    let request = Request { kind: Kind::Insert, sql: text, settings: &[], dedup_token: Some(text) };
    if let Ok(call) = Call::new(&Endpoint::new(&OPTIONS).unwrap(), &request) {
        assert_eq!(call.url().matches(['?', '&', '=', '#', ' ', '\n']).count(), 6);
    }
}
