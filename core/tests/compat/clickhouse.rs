use std::io::{BufRead, Read, Write};

use tightwire::clickhouse::{
    self, CompressOptions, Compressor, DEFAULT_BLOCK_SIZE, DecompressOptions, Decompressor, Method,
    Reader, Writer,
};
use tightwire::{DEFAULT_MAX_OUTPUT, Error, ErrorCode};

#[test]
fn blocks() -> std::io::Result<()> {
    let method: Method = "zstd".parse()?;
    assert!(method == Method::Zstd && Method::default() == Method::Lz4);
    assert_eq!(Method::None.to_string(), "NONE");
    let block_size = DEFAULT_BLOCK_SIZE;
    let writing = CompressOptions {
        method,
        level: Some(2),
        block_size,
        threads: Some(1),
        ..Default::default()
    };
    let reading = DecompressOptions {
        max_output: DEFAULT_MAX_OUTPUT,
        threads: Some(1),
        ..Default::default()
    };

    let body: Vec<u8> = clickhouse::compress(b"rows", &writing)?;
    assert_eq!(clickhouse::decompress(&body, &reading)?, b"rows");
    assert_eq!(clickhouse::checksum(&body[16..]), body[..16]);

    let mut compressor = Compressor::new(&writing)?;
    assert_eq!([compressor.compress(b"rows")?, compressor.flush()?].concat(), body);
    let mut decompressor = Decompressor::new(&reading)?;
    decompressor.feed(&body)?;
    assert_eq!(decompressor.read(9)?, b"rows");
    assert!(decompressor.needs_input());
    decompressor.finish()?;
    assert_eq!(compressor.batch_size(), decompressor.batch_size());

    let mut writer = Writer::new(Vec::new(), &writing)?;
    writer.write_all(b"rows")?;
    assert_eq!(writer.finish()?, body);
    let mut reader = Reader::new(&body[..], &reading)?;
    assert_eq!(reader.fill_buf()?, b"rows");
    assert_eq!(reader.read(&mut [0; 9])?, 4);
    assert!(reader.into_inner().is_empty());
    Ok(())
}

#[test]
fn errors() {
    use ErrorCode::*;

    let result: tightwire::Result<()> = Err(Error::new(Corrupt, "why").at(3).with_server_code(7));
    let error = result.as_ref().unwrap_err();
    assert_eq!((error.code(), error.message()), (Corrupt, "why"));
    assert_eq!((error.offset(), error.server_code()), (Some(3), Some(7)));
    assert_eq!(error.to_string(), "CORRUPT at byte 3: why");
    assert_eq!(Error::invalid_argument("why").code(), InvalidArgument);

    let of_data = [Truncated, ChecksumMismatch, UnsupportedMethod, LengthMismatch, LimitExceeded];
    assert_eq!(
        of_data.map(ErrorCode::as_str).join(" "),
        "TRUNCATED CHECKSUM_MISMATCH UNSUPPORTED_METHOD LENGTH_MISMATCH LIMIT_EXCEEDED"
    );
    assert_eq!(
        [Unordered, ServerError, ConnectionFailed, OutcomeUnknown].map(ErrorCode::as_str).join(" "),
        "UNORDERED SERVER_ERROR CONNECTION_FAILED OUTCOME_UNKNOWN"
    );
}
