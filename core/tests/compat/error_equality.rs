use tightwire::clickhouse::{self, CompressOptions, DecompressOptions};
use tightwire::{Error, Result};

#[test]
fn an_error_that_names_an_option_equals_one_made_from_its_parts() -> Result<()> {
    let options = CompressOptions { block_size: 0, ..Default::default() };
    let error = clickhouse::compress(b"rows", &options).unwrap_err();
    assert_eq!(error, Error::invalid_argument(error.message()));

    let body = clickhouse::compress(b"rows", &Default::default())?;
    let options = DecompressOptions { max_output: 1, ..Default::default() };
    let error = clickhouse::decompress(&body, &options).unwrap_err();
    assert_eq!(error, Error::new(error.code(), error.message()).at(error.offset().unwrap()));
    Ok(())
}

#[test]
fn errors_differ_if_any_accessor_does() {
    let plain = || Error::invalid_argument("text");
    let others = [
        Error::new(tightwire::ErrorCode::Corrupt, "text"),
        Error::invalid_argument("other text"),
        plain().at(0),
        plain().with_server_code(0),
        plain().with_row(0),
        plain().with_column(""),
        plain().with_attempts(0),
        plain().with_query_id(""),
    ];
    for other in others {
        assert_ne!(plain(), other);
    }
}
