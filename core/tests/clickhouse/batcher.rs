//! When an inserter sends, and what it knows after a failure.

use tightwire::clickhouse::http::{
    BatchOptions, Batcher, Cause, Endpoint, EndpointOptions, Loss, Room, Shipment, Step,
};
use tightwire::{ErrorCode, Result};

const SMALL: BatchOptions<'_> =
    BatchOptions { max_rows: 3, max_bytes: 100, max_age_ms: Some(50), dedup: false, settings: &[] };
const IDLE: Step = Step::Wait { ms: None };

fn batcher_at(url: &str, options: BatchOptions<'_>) -> Result<Batcher> {
    Batcher::new(&Endpoint::new(&EndpointOptions { url, ..Default::default() })?, &options)
}

fn batcher(options: BatchOptions<'_>) -> Batcher {
    batcher_at("http://127.0.0.1", options).unwrap()
}

fn send(batcher: &mut Batcher, now_ms: u64) -> Shipment {
    match batcher.next_step(now_ms, [now_ms as u8; 16]) {
        Step::Send(shipment) => shipment,
        step => panic!("expected a batch, found {step:?}"),
    }
}

fn with_full_batch_in_flight(mut batcher: Batcher) -> Batcher {
    batcher.filled(3, 30, 0);
    send(&mut batcher, 0);
    batcher
}

fn succeed(batcher: &mut Batcher) {
    batcher.stored(None, 1).unwrap();
    batcher.reported();
}

#[test]
fn a_batch_is_due_at_each_limit() {
    for (rows, bytes, now_ms) in [(3, 30, 1001), (2, 100, 1001), (2, 20, 1050)] {
        let mut batcher = batcher(SMALL);
        assert_eq!(batcher.next_step(0, [0; 16]), IDLE);
        assert!(batcher.filled(1, 10, 1000));
        assert_eq!(batcher.room(), Ok(Some(Room { rows: 2, bytes: 90 })));
        assert_eq!(batcher.next_step(1001, [0; 16]), Step::Wait { ms: Some(49) });
        assert_eq!(batcher.filled(rows, bytes, now_ms), now_ms == 1001);
        assert_eq!(send(&mut batcher, now_ms).rows, rows);
    }
    let mut ageless = batcher(BatchOptions { max_age_ms: None, ..SMALL });
    ageless.filled(1, 10, 0);
    assert_eq!(ageless.next_step(u64::MAX, [0; 16]), IDLE);
}

#[test]
fn the_next_batch_fills_and_then_waits_until_the_last_is_reported() {
    let mut batcher = with_full_batch_in_flight(batcher(SMALL));
    assert_eq!(batcher.room(), Ok(Some(Room { rows: 3, bytes: 100 })));
    batcher.filled(3, 30, 1);
    assert_eq!((batcher.room(), batcher.pending_rows()), (Ok(None), 6));
    batcher.stored(Some(3), 1).unwrap();
    assert_eq!(batcher.next_step(1000, [0; 16]), IDLE);
    batcher.reported();
    assert_eq!(send(&mut batcher, 2).rows, 3);
}

#[test]
fn a_flush_waits_only_for_the_rows_before_it() {
    let mut batcher = with_full_batch_in_flight(batcher(SMALL));
    let first = batcher.flush();
    batcher.filled(1, 10, 0);
    assert!(!batcher.is_flushed(first));
    succeed(&mut batcher);
    assert!(batcher.is_flushed(first));
    assert_eq!(batcher.next_step(0, [0; 16]), Step::Wait { ms: Some(50) });

    let last = batcher.close();
    assert_eq!(batcher.room().unwrap_err().code(), ErrorCode::InvalidArgument);
    assert_eq!(send(&mut batcher, 0).rows, 1);
    assert!(!batcher.is_flushed(last));
    succeed(&mut batcher);
    assert!(batcher.is_flushed(last));
    assert_eq!(batcher.next_step(0, [0; 16]), Step::Stop);
}

#[test]
fn a_failure_stops_everything_and_names_its_loss() {
    for (code, is_stored, loss) in [
        ("CONNECTION_FAILED", false, Loss::Unsent),
        ("OUTCOME_UNKNOWN", false, Loss::InDoubt),
        ("SERVER_ERROR", false, Loss::InDoubt),
        ("CONNECTION_FAILED", true, Loss::Stored),
    ] {
        let mut batcher = with_full_batch_in_flight(batcher(SMALL));
        batcher.filled(3, 30, 0);
        let ticket = batcher.flush();
        if is_stored {
            batcher.stored(Some(3), 1).unwrap();
        }
        assert_eq!(batcher.fail(Cause::of(code)), loss);
        assert_eq!(batcher.next_step(1000, [0; 16]), Step::Stop);
        assert!(batcher.room().is_err() && !batcher.is_flushed(ticket));
    }
}

#[test]
fn with_dedup_only_a_failure_before_the_insert_proves_a_batch_unsent() {
    let loss = |cause| {
        with_full_batch_in_flight(batcher(BatchOptions { dedup: true, ..SMALL })).fail(cause)
    };
    assert_eq!(loss(Cause::of("CONNECTION_FAILED")), Loss::InDoubt);
    assert_eq!(loss(Cause::NotSent), Loss::Unsent);
}

#[test]
fn every_batch_has_a_token_but_only_dedup_makes_it_a_promise() {
    let token = format!("tightwire-{}", "07".repeat(16));
    for dedup in [false, true] {
        let mut batcher = batcher(BatchOptions { dedup, ..SMALL });
        batcher.filled(3, 30, 0);
        let Shipment { dedup_token, settings, .. } = send(&mut batcher, 7);
        assert_eq!(dedup_token, dedup.then(|| token.clone()));
        assert_eq!(settings.iter().any(|(_, value)| *value == token), !dedup);
        assert!(settings.contains(&("async_insert".into(), "0".into())));
    }
}

#[test]
fn a_short_count_is_a_failure_unless_the_settings_explain_it() {
    for (settings, written_rows, is_stored) in [
        ("", 3, true),
        ("", 6, true),
        ("", 2, false),
        ("", 0, false),
        ("async_insert=1", 0, true),
        ("async_insert=1", 2, false),
        ("input_format_allow_errors_num=5", 2, true),
        ("input_format_allow_errors_ratio=0.0", 2, false),
    ] {
        let batcher = batcher_at(&format!("http://127.0.0.1/?{settings}"), SMALL).unwrap();
        let mut batcher = with_full_batch_in_flight(batcher);
        assert_eq!(batcher.stored(Some(written_rows), 1).is_ok(), is_stored, "{settings}");
        assert_eq!(batcher.fail(Cause::Other) == Loss::Stored, is_stored);
    }
}

#[test]
fn options_that_would_lose_rows_are_refused() {
    for (settings, options) in [
        ("", BatchOptions { max_rows: 0, ..SMALL }),
        ("", BatchOptions { max_bytes: 0, ..SMALL }),
        ("", BatchOptions { max_bytes: (1 << 30) + 1, ..SMALL }),
        ("insert_deduplication_token=a", SMALL),
        ("async_insert=true&wait_for_async_insert=False", SMALL),
    ] {
        let error = batcher_at(&format!("http://127.0.0.1/?{settings}"), options).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidArgument);
    }
}
