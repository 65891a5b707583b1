//! Types, Native and RowBinary, against the bytes that the server wrote.

use serde_json::Value;
use tightwire::clickhouse::rows::{
    Batch, Block, Column, Kind, NativeReader, RowBinaryReader, Scalar, Table, Type, dynamic,
    parse_structure, read_native,
};
use tightwire::{ErrorCode, Result};

use crate::common::{assert_error, build, cases};

fn ty(name: &str) -> Type {
    Type::parse(name).unwrap()
}

fn case_type(case: &Value) -> Type {
    ty(case["type"].as_str().unwrap())
}

/// The cells of the first column. The paths of a JSON object come in any order, so each cell's
/// characters are sorted.
fn cells(blocks: &[Block]) -> Vec<Vec<char>> {
    let rows = blocks.iter().flat_map(|block| (0..block.rows).map(move |row| (block, row)));
    let cell = |(block, row): (&Block, usize)| {
        let mut chars: Vec<char> = block.cell_text(row, 0, 1000).chars().collect();
        if block.fields[0].ty.to_string().contains("JSON") {
            chars.sort_unstable();
        }
        chars
    };
    rows.map(cell).collect()
}

fn read_in_chunks(data: &[u8], chunk_len: usize) -> Result<Vec<Block>> {
    let (mut reader, mut blocks) = (NativeReader::new(usize::MAX), Vec::new());
    for chunk in data.chunks(chunk_len).map(Some).chain([None]) {
        match chunk {
            Some(chunk) => reader.push(chunk),
            None => reader.end(),
        }
        while let Some(block) = reader.next_block()? {
            blocks.push(block);
        }
    }
    Ok(blocks)
}

fn read_row_binary(data: &[u8]) -> Result<Vec<Block>> {
    let mut reader = RowBinaryReader::with_names_and_types(data)?;
    std::iter::from_fn(|| reader.next_block(2).transpose()).collect()
}

fn native(blocks: &[Block]) -> Vec<u8> {
    let mut out = Vec::new();
    blocks.iter().for_each(|block| block.write_native(&mut out).unwrap());
    out
}

/// The usual text of a vector's value, if it has one.
fn usual_text(value: &Value) -> Option<String> {
    match value {
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Object(tagged) => tagged.values().next()?.as_str().map(String::from),
        _ => value.as_str().map(String::from),
    }
}

#[test]
fn types_have_the_names_that_the_server_gives_them() {
    for case in cases("rows", "types") {
        assert_eq!(case_type(&case).to_string(), case["name"]);
    }
}

#[test]
fn every_format_gives_the_same_cells_in_chunks_of_any_size() {
    for case in cases("rows", "types") {
        let data = build(&case["native"]);
        let blocks = read_native(&data).unwrap();
        assert_eq!(cells(&blocks).len(), case["values"].as_array().unwrap().len());
        assert_eq!(read_in_chunks(&data, 1).unwrap(), blocks, "{}", case["id"]);
        let mut others = vec![read_row_binary(&build(&case["row_binary"])).unwrap()];
        others.extend(case.get("flattened").map(|it| read_native(&build(it)).unwrap()));
        others.push(read_native(&native(&others[0])).unwrap());
        others.push(read_native(&native(&blocks)).unwrap());
        for other in others {
            assert_eq!(cells(&other), cells(&blocks), "{}", case["id"]);
        }
    }
}

#[test]
fn a_column_is_written_as_the_server_writes_it() {
    for case in cases("rows", "types").iter().filter(|case| case["same_bytes"] == true) {
        let data = build(&case["row_binary"]);
        let block = RowBinaryReader::with_names_and_types(&data).unwrap().next_block(1000).unwrap();
        assert_eq!(hex::encode(native(block.as_slice())), case["native"]["hex"], "{}", case["id"]);
    }
}

#[test]
fn a_scalar_and_its_text_stand_for_each_other() {
    for case in cases("rows", "types") {
        let Type::Scalar(scalar) = case_type(&case) else { continue };
        let block = read_native(&build(&case["native"])).unwrap().remove(0);
        for (row, value) in case["values"].as_array().unwrap().iter().enumerate() {
            let (text, mut stored) = (usual_text(value).unwrap(), Vec::new());
            scalar.push_text(&text, &mut Ok, &mut stored).unwrap();
            assert_eq!(block.columns[0].stored(row).unwrap(), stored, "{scalar} {text}");
            assert_eq!(scalar.text(&stored), text);
        }
    }
}

#[test]
fn a_scalar_refuses_what_it_cannot_hold() {
    for case in cases("rows", "refused") {
        let (Type::Scalar(scalar), Some(text)) = (case_type(&case), usual_text(&case["value"]))
        else {
            continue;
        };
        let out = &mut Vec::new();
        let result = match (case["value"].get("float"), text.parse()) {
            (Some(_), _) => scalar.push_float(text.parse().unwrap(), out),
            (_, Ok(number)) if case["value"].get("int").is_some() => scalar.push_int(number, out),
            _ => scalar.push_text(&text, &mut Ok, out),
        };
        assert_error(&result.expect_err(&case["id"].to_string()), &case);
    }
}

#[test]
fn damage_has_a_code_and_a_place() {
    for case in cases("rows", "damaged") {
        let data = build(&case["input"]);
        assert_error(&read_native(&data).unwrap_err(), &case);
        assert_error(&read_in_chunks(&data, 3).unwrap_err(), &case);
    }
}

#[test]
fn changed_or_cut_input_gives_an_error_or_valid_blocks() {
    for case in cases("rows", "types") {
        for format in ["native", "flattened", "row_binary"] {
            let Some(data) = case.get(format).map(build) else { continue };
            let read = if format == "row_binary" { read_row_binary } else { read_native };
            for at in 1..data.len().min(160) {
                if format != "row_binary" {
                    assert_eq!(read(&data[..at]).unwrap_err().code(), ErrorCode::Truncated);
                }
                for byte in [0, 0xff, data[at] ^ 1] {
                    let mut changed = data.clone();
                    changed[at] = byte;
                    for block in read(&changed).unwrap_or_default() {
                        let block = [Block::new(block.fields, block.columns, block.rows).unwrap()];
                        assert_eq!(
                            cells(&read_native(&native(&block)).unwrap()).len(),
                            cells(&block).len()
                        );
                    }
                }
            }
        }
    }
}

#[test]
fn a_long_column_in_tiny_chunks_takes_linear_time() {
    let rows = 300_000;
    let column = Column::String { offsets: (0..=rows).collect(), bytes: vec![b'a'; rows as usize] };
    let block =
        [Block::new(parse_structure("v String").unwrap(), vec![column], rows as usize).unwrap()];
    // Trying again after each chunk would take hours.
    assert_eq!(read_in_chunks(&native(&block), 1).unwrap(), block);
}

#[test]
fn a_block_beyond_the_limit_is_refused_before_it_arrives() {
    let mut reader = NativeReader::new(1000);
    reader.push(b"\x01\xff\x7f\x01v\x05UInt8");
    assert_eq!(reader.next_block().unwrap_err().code(), ErrorCode::LimitExceeded);
}

#[test]
fn row_binary_gives_the_good_rows_and_then_the_place_of_the_fault() {
    let fields = parse_structure("id UInt8, note Nullable(String)").unwrap();
    let mut reader = RowBinaryReader::new(b"\x01\x00\x02hi\x02\x01\x03\x07", fields);
    let block = reader.next_block(100).unwrap().unwrap();
    assert_eq!(
        (block.rows, block.cell_text(0, 1, 9), block.cell_text(1, 1, 9)),
        (2, "hi".into(), "NULL".into())
    );
    let error = reader.next_block(100).unwrap_err();
    assert_eq!((error.row(), error.column(), error.offset()), (Some(2), Some("note"), Some(8)));
}

#[test]
fn row_binary_limits_values_that_take_no_bytes_and_deep_ones() {
    let read = |structure, data: &[u8]| {
        let mut reader = RowBinaryReader::new(data, parse_structure(structure).unwrap());
        reader.next_block(1).unwrap_err().code()
    };
    assert_eq!(read("v Array(Tuple())", b"\xff\xff\xff\xff\xff\x7f"), ErrorCode::LimitExceeded);
    assert_eq!(read("v Tuple()", b"x"), ErrorCode::Corrupt);
    assert_eq!(read("v Dynamic", &b"\x1e\x2b\x20\x01".repeat(5000)), ErrorCode::LimitExceeded);
}

#[test]
fn a_batch_leaves_out_columns_by_runs_and_forgets_a_bad_row() {
    let mut batch = Batch::new(parse_structure("a UInt8, b UInt8 DEFAULT f(a, ',')").unwrap());
    for (a, b, is_good) in [(1, None, true), (2, None, true), (9, None, false), (3, Some(4), true)]
    {
        for (at, value) in [Some(a), b].into_iter().enumerate() {
            match (value, &mut batch.columns_mut()[at]) {
                (Some(value), Column::Fixed { bytes, .. }) => bytes.push(value),
                _ => batch.omit(at).unwrap(),
            }
        }
        if is_good { batch.finish_row().unwrap() } else { batch.discard_row() }
    }
    let mut out = Vec::new();
    batch.write_native(&mut out).unwrap();
    assert_eq!(out, b"\x01\x02\x01a\x05UInt8\x01\x02\x02\x01\x01a\x05UInt8\x03\x01b\x05UInt8\x04");
    assert_eq!(batch.rows(), 0);
}

#[test]
fn finished_buffers_are_checked() {
    let strings =
        |offsets: &[u32]| Column::String { offsets: offsets.into(), bytes: b"abc".into() };
    let string = Type::from(Scalar::String);
    assert!(strings(&[0, 1, 3]).validate(&string, 2).is_ok());
    for offsets in [&[0, 4, 3][..], &[1, 2, 3], &[0, 1, 4], &[0, 3], &[]] {
        assert!(strings(offsets).validate(&string, 2).is_err(), "{offsets:?}");
    }
    assert!(strings(&[0, 1, 3]).validate(&ty("UInt8"), 2).is_err());
}

#[test]
fn a_table_name_stays_a_name() {
    for (given, quoted) in [
        ("events", "`events`"),
        ("db.events", "`db`.`events`"),
        ("`a.b`.\"c.d\"", "`a.b`.`c.d`"),
        ("db.a.b", "`db`.`a.b`"),
        ("a`b; DROP\\", "`a\\`b; DROP\\\\`"),
        ("`a` b", "`\\`a\\` b`"),
    ] {
        assert_eq!(
            Table::describe_query(given).unwrap(),
            format!("DESCRIBE TABLE {quoted} FORMAT Native")
        );
    }
    assert!(Table::describe_query("db.").is_err());
}

#[test]
fn a_value_chooses_the_type_that_suits_it_best() {
    let Type::Variant(members) = ty("Variant(Float32, Float64, Int16, Int8, String, Date)") else {
        unreachable!()
    };
    let names = |kind: Kind| {
        kind.candidates(&members).iter().map(|&at| members[at].to_string()).collect::<Vec<_>>()
    };
    assert_eq!(names(Kind::Int), ["Int8", "Int16", "Float64", "Float32"]);
    assert_eq!(names(Kind::Text)[0], "String");
    assert!(names(Kind::List).is_empty());
    assert_eq!(dynamic::of_int("9223372036854775808"), ty("UInt64"));
    assert_eq!(dynamic::of_decimal("-1.50"), ty("Decimal(18, 2)"));
    assert_eq!(dynamic::of_list([Some(ty("Int64")), None]), ty("Array(Nullable(Int64))"));
    assert_eq!(dynamic::of_list([Some(ty("Int64")), Some(ty("Bool"))]), ty("Array(Dynamic)"));
}
