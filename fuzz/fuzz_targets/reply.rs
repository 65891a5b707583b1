//! Any reply means the same however it is split, and a plain stream loses no row in silence.

#![no_main]

use tightwire::Result;
use tightwire::clickhouse::http::{
    Call, Endpoint, EndpointOptions, Event, Exception, Input, Interruption, Kind, Param, Statement,
    Summary,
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
            let (rows, outcome) = receive(scene, body, usize::MAX);
            if !is_compressed {
                assert!(body.starts_with(&rows) && (outcome.is_err() || rows == body));
            }
            assert!(outcome.is_err() || status == 200 && !is_cut);
            let (split_rows, split_outcome) = receive(scene, body, 1 + len % 61 + len / 64);
            assert_eq!(outcome.is_ok(), split_outcome.is_ok());
            // After a bad block the client stops reading, so what follows may not be seen.
            if !is_compressed || outcome.is_ok() {
                assert_eq!((rows, outcome), (split_rows, split_outcome));
            }
        }
    }
});

fn options() -> EndpointOptions<'static> {
    let (url, password) = ("http://127.0.0.1", Some("secret"));
    EndpointOptions { url, password, retries: 0, max_output: 1 << 16, ..Default::default() }
}

fn receive(scene: Scene, body: &[u8], chunk_len: usize) -> (Vec<u8>, Result<Summary>) {
    let sql = if scene.kind == Kind::Insert { "INSERT INTO t FORMAT TSV" } else { "SELECT 1" };
    let endpoint = Endpoint::new(&options()).unwrap();
    let mut call = Call::new(&endpoint, &Statement::new(scene.kind, sql), [0; 16]).unwrap();
    let version: &[u8] = if scene.is_compressed { b"26.1" } else { b"18.1" };
    let tag = [("X-ClickHouse-Exception-Tag".into(), TAG.into())];
    let (mut chunks, mut is_cut) = (body.chunks(chunk_len), false);
    let mut rows = Vec::new();
    loop {
        let input = match call.next_event() {
            Ok(Event::Send(request))
                if request.body.as_ref().is_none_or(|it| it == sql.as_bytes()) =>
            {
                (chunks, is_cut) = (body.chunks(chunk_len), scene.is_cut);
                Input::Head { status: scene.status, headers: &tag[..usize::from(scene.is_tagged)] }
            }
            // The probe, or KILL QUERY, whose reply does not matter.
            Ok(Event::Send(_)) => {
                (chunks, is_cut) = (version.chunks(version.len()), false);
                Input::Head { status: 200, headers: &[] }
            }
            Ok(Event::NeedData) => match chunks.next() {
                Some(chunk) => Input::Data(chunk),
                None if is_cut => Input::Failed { how: Interruption::Lost, cause: "reset" },
                None => Input::End,
            },
            Ok(Event::Rows(more)) => {
                rows.extend_from_slice(more);
                continue;
            }
            Ok(Event::Retry { .. }) => unreachable!("no retries are allowed"),
            Ok(Event::Done(summary)) => return (rows, Ok(summary)),
            Err(error) => return (rows, Err(error)),
        };
        call.receive(input).unwrap();
    }
}

/// No text can break out of its URL parameter, and no statement or type upsets the binding.
fn read_as_arguments(text: &str) {
    let url = &format!("http://{text}");
    if let Ok(endpoint) = Endpoint::new(&EndpointOptions { url, ..options() }) {
        assert!(!endpoint.address().contains(['@', '?', '#', ' ', '\r', '\n']));
    }
    let endpoint = Endpoint::new(&options()).unwrap();
    let insert = Statement { dedup_token: Some(text), ..Statement::new(Kind::Insert, text) };
    if let Ok(mut call) = Call::new(&endpoint, &insert, [0; 16]) {
        let Ok(Event::Send(request)) = call.next_event() else { panic!("nothing was sent") };
        assert_eq!(request.url.matches(['?', '&', '=', '#', ' ', '\n']).count(), 8);
    }
    let value = Param::Text(text.into());
    let map = Param::Map(vec![(value.clone(), Param::Null)]);
    for value in [Param::List(vec![value.clone(), map]), value] {
        let (sql, params) = (&format!("SELECT {{a:{text}}}"), &[("a".into(), value)]);
        let query = Statement { params, ..Statement::new(Kind::Query, sql) };
        let _ = Call::new(&endpoint, &query, [0; 16]);
    }
}
