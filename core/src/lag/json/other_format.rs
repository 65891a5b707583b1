//! Names input that is not JSONEachRow, and says how to convert it.

use alloc::format;
use alloc::string::String;

/// The most bytes of an unknown line that a message quotes.
const QUOTED_LEN: usize = 40;

/// What `line` is, unless it starts as an object does.
pub(super) fn describe(line: &[u8], is_first: bool) -> Option<String> {
    let quoted = || format!("{:?}", String::from_utf8_lossy(&line[..line.len().min(QUOTED_LEN)]));
    Some(match line {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, b'{', ..] | [b'{', 0, ..] => {
            "UTF-16 or UTF-32 text: convert it to UTF-8".into()
        }
        [b'{', ..] => return None,
        [0x1f, 0x8b, ..] => "gzip data: decompress it first".into(),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "ZSTD data: pipe it through `zstd -dc`".into(),
        [b'[', ..] => "an array: put one object on each line, as `jq -c '.[]'` does".into(),
        _ if !is_first => quoted(),
        [b'P', b'A', b'R', b'1', ..] => columnar("a Parquet file", "Parquet"),
        [b'A', b'R', b'R', b'O', b'W', b'1', ..] => columnar("an Arrow file", "Arrow"),
        [0xff, 0xff, 0xff, 0xff, ..] => columnar("an Arrow stream", "ArrowStream"),
        _ if str::from_utf8(line).is_err() && line.contains(&0) => quoted(),
        _ if line.contains(&b'\t') => {
            format!("{}, which looks like TSV: {}", quoted(), conversion("TSVWithNames"))
        }
        _ if line.contains(&b',') => {
            format!("{}, which looks like CSV: {}", quoted(), conversion("CSVWithNames"))
        }
        _ => quoted(),
    })
}

fn columnar(what: &str, format: &str) -> String {
    format!("{what}: {}, or read it with pyarrow for Python's tightwire.lag", conversion(format))
}

/// ClickHouse reads a file on several threads, so only `ORDER BY` keeps the rows in order.
fn conversion(format: &str) -> String {
    format!(
        "convert it with `clickhouse local -q \"SELECT * FROM file('FILE', {format}) ORDER BY \
         KEYS FORMAT JSONEachRow\"`"
    )
}
