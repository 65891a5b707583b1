//! Reads a folder's small files, and matches what they list with the files that are there.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::folder::{File, Folder, finding};
use super::judge;
use crate::Result;
use crate::clickhouse::part::cursor::Malformed;
use crate::clickhouse::part::{checksums, columns, marks, names, packed};
use crate::clickhouse::rows::Type;
use crate::inspect::formats::FileOptions;
use crate::inspect::report::words::{Count, shorten};
use crate::inspect::report::{Code, FileState, Finding};

/// The files that are parsed, in an order in which each needs only earlier ones.
pub const PARSED: [&str; 6] = [
    names::CHECKSUMS,
    names::COLUMNS,
    names::SUBSTREAMS,
    names::COUNT,
    names::METADATA_VERSION,
    names::DEFAULT_CODEC,
];

/// Replaces `data.packed` with the files inside it. Returns false if its index cannot be read.
pub fn unpack(folder: &mut Folder, file: usize, start: &[u8]) -> bool {
    let members = match packed::parse_index(start) {
        Ok(index) => index.members,
        Err(fault) => {
            add_malformed(folder, file, start, fault);
            return false;
        }
    };
    let File { source, size: packed_size, .. } = folder.files.remove(file);
    let mut end = 0;
    for packed::Member { name, offset: base, size } in members {
        end = base + size;
        let size = end.min(packed_size).saturating_sub(base);
        folder.files.push(File { base, ..File::new(name, source, size) });
    }
    folder.sort();
    if end != packed_size {
        folder.add_about(names::PACKED, judge::wrong_size(packed_size, end, "its index"));
    }
    true
}

/// Whether the folder's files hold the part's bytes at all, going by one that is text if they do.
pub fn is_plain(folder: &mut Folder, file: usize, bytes: &[u8]) -> bool {
    let what = match bytes {
        [b'E', b'N', b'C', ..] => "an encrypted disk",
        [b'1'..=b'9', b'\n', b'0'..=b'9', ..] => {
            "object storage, and this file only names an object"
        }
        _ => return true,
    };
    let unchecked = Finding::new(Code::NotExamined, None, format_args!("The part is on {what}."));
    let hint = "Copy its files out with clickhouse-disks, and check the copy.";
    folder.add(file, FileState::Unchecked, unchecked.with_hint(hint));
    false
}

/// Takes one of the [`PARSED`] files.
pub fn parse(
    folder: &mut Folder,
    file: usize,
    bytes: &[u8],
    options: &FileOptions<'_>,
) -> Result<()> {
    let outcome = match folder.files[file].name.as_str() {
        names::CHECKSUMS => return parse_checksums(folder, file, bytes, options),
        names::COUNT => {
            // Its hash will tell whether it is damaged.
            folder.rows = columns::parse_number(bytes).ok();
            return Ok(());
        }
        names::COLUMNS => columns::parse(bytes).map(|columns| folder.columns = columns),
        names::SUBSTREAMS if folder.columns.is_empty() => return Ok(()),
        names::SUBSTREAMS => columns::add_streams(bytes, &mut folder.columns),
        names::METADATA_VERSION => columns::parse_number(bytes).map(drop),
        _ if !bytes.is_empty() && bytes.iter().all(|byte| (b' '..=b'~').contains(byte)) => Ok(()),
        _ => Err(Malformed::Damaged("it is not text")),
    };
    match outcome {
        Ok(()) => folder.files[file].state = FileState::Valid,
        Err(fault) => add_malformed(folder, file, bytes, fault),
    }
    if folder.files[file].name == names::COLUMNS {
        check_types(folder, file);
    }
    Ok(())
}

fn parse_checksums(
    folder: &mut Folder,
    file: usize,
    bytes: &[u8],
    options: &FileOptions<'_>,
) -> Result<()> {
    let mut parsed = checksums::parse(bytes);
    if let (Err(_), Some((4, start))) = (&parsed, checksums::split(bytes)) {
        let diagnosis =
            judge::diagnose_bytes(folder, file, &bytes[start..], start as u64, 1, options)?;
        // With its flipped bits mended, it still serves to check the other files.
        let mut mended = bytes.to_vec();
        diagnosis.flips.iter().for_each(|flip| mended[flip.offset as usize] ^= 1 << flip.bit);
        parsed = checksums::parse(&mended);
    }
    let is_diagnosed = folder.files[file].is_faulty();
    match parsed {
        Ok(entries) => {
            folder.entries = Some(entries);
            if !is_diagnosed {
                folder.files[file].state = FileState::Valid;
            }
        }
        Err(_) if is_diagnosed => {}
        Err(fault) => add_malformed(folder, file, bytes, fault),
    }
    Ok(())
}

fn add_malformed(folder: &mut Folder, file: usize, bytes: &[u8], fault: Malformed) {
    let what = format_args!("The file cannot be parsed: {fault}.");
    match fault {
        Malformed::Version(_) => {
            folder.add(file, FileState::Unchecked, Finding::new(Code::UnknownVersion, None, what));
        }
        _ if bytes.is_empty() => {
            folder.add_damage(file, Code::Truncated, format_args!("The file is empty."))
        }
        _ if judge::add_zeros(folder, file, bytes) => {}
        _ => folder.add_damage(file, Code::Corrupt, what),
    }
}

/// No hash covers `columns.txt`, so a type that cannot be read is the only sign of damage to it.
fn check_types(folder: &mut Folder, file: usize) {
    const NOT_PARSED: [&str; 4] = ["AggregateFunction(", "Object(", "QBit(", "Interval"];
    let unknown = folder.columns.iter().find(|column| {
        let name = &column.type_name;
        Type::parse(name).is_err() && !NOT_PARSED.iter().any(|family| name.contains(family))
    });
    if let Some(column) = unknown {
        let (name, type_name) = (shorten(&column.name), shorten(column.type_name.as_bytes()));
        let what = format_args!("The column {name} has the unknown type {type_name}.");
        let hint = "Compare it with the table's: either this file is damaged, or the type is new.";
        let unknown = Finding::new(Code::NotExamined, None, what).with_hint(hint);
        folder.add(file, FileState::Unchecked, unknown.into_warning());
    }
}

/// Finds the files that are missing or unexpected, and each file's columns.
pub fn match_files(folder: &mut Folder) {
    let mut missing = Vec::new();
    for entry in folder.entries.clone().into_iter().flatten() {
        match folder.find(&entry.name) {
            Some(file) => folder.files[file].listed = Some(entry),
            None if entry.name.ends_with(".proj") => {}
            None => {
                missing.push(File { listed: Some(entry.clone()), ..File::missing(&entry.name) })
            }
        }
    }
    let required = [names::CHECKSUMS, names::COLUMNS].into_iter();
    missing.extend(required.filter(|name| folder.find(name).is_none()).map(File::missing));
    folder.files.append(&mut missing);
    folder.sort();

    for file in 0..folder.files.len() {
        let File { name, listed, state, .. } = &mut folder.files[file];
        if *state == FileState::Missing {
            let size = listed.as_ref().map(|entry| Count(entry.stored.size, "byte"));
            let size = size.map(|size| format!(" It had {size}.")).unwrap_or_default();
            let what = format_args!("The file is missing.{size}");
            folder.add(file, FileState::Missing, Finding::new(Code::MissingFile, None, what));
        } else if names::UNLISTED.contains(&name.as_str()) {
            // These hold no data, and the server does not check them either.
            if !PARSED.contains(&name.as_str()) {
                *state = FileState::Valid;
            }
        } else if listed.is_none() && folder.entries.is_some() {
            folder.add(file, FileState::Unexpected, unexpected());
        } else if names::is_marks(name) && marks::version(names::split(name).1).is_none() {
            let what = format_args!("These marks have an unknown version.");
            folder.add(file, FileState::Unchecked, Finding::new(Code::UnknownVersion, None, what));
        }
    }
    if !folder.is_compact() {
        find_owners(folder);
    }
}

pub fn unexpected() -> Finding {
    Finding::new(Code::UnexpectedFile, None, format_args!("It is not listed in checksums.txt."))
}

fn find_owners(folder: &mut Folder) {
    let mut absent_stream = None;
    for column in 0..folder.columns.len() {
        let listed = folder.columns[column].streams.clone();
        let mut is_complete = !listed.is_empty();
        for stream in listed {
            if !claim_stream(folder, &stream, column) {
                (is_complete, absent_stream) = (false, Some(stream));
            }
        }
        if !is_complete {
            for stream in names::likely_streams(&folder.columns[column]) {
                claim_stream(folder, &stream, column);
            }
        }
    }
    // The other streams start with their column's name: `t%2Ex.null` is of `t`, unless it is `t.x`'s.
    for separator in [".", "%2E"] {
        for column in 0..folder.columns.len() {
            let prefix = names::escaped(&folder.columns[column].name) + separator;
            for file in folder.starting_with(&prefix) {
                if folder.files[file].is_data() && folder.files[file].owners.is_empty() {
                    claim(folder, file, column);
                }
            }
        }
    }
    if folder.entries.is_some() {
        check_columns_have_files(folder, absent_stream);
    }
}

fn claim_stream(folder: &mut Folder, stream: &str, column: usize) -> bool {
    let find = |stem: &str| folder.find(&format!("{stem}.bin"));
    let found = find(stream).or_else(|| find(&names::hashed(stream)));
    found.inspect(|&file| claim(folder, file, column)).is_some()
}

fn claim(folder: &mut Folder, data: usize, column: usize) {
    for file in folder.marks_of(data).into_iter().chain([data]) {
        if !folder.files[file].owners.contains(&column) {
            folder.files[file].owners.push(column);
        }
    }
}

/// No hash covers the lists of columns and streams, but they must agree with the files.
fn check_columns_have_files(folder: &mut Folder, absent_stream: Option<String>) {
    let mut has_file = alloc::vec![false; folder.columns.len()];
    let mut may_be_hashed = false;
    for file in folder.files.iter().filter(|file| file.is_data()) {
        file.owners.iter().for_each(|&column| has_file[column] = true);
        may_be_hashed |= file.owners.is_empty() && names::is_hashed(names::split(&file.name).0);
    }
    let bare = has_file.iter().position(|&has| !has).filter(|_| !may_be_hashed);
    if let Some((column, file)) = bare.zip(folder.find(names::COLUMNS)) {
        let name = shorten(&folder.columns[column].name);
        let what = format_args!("It lists the column {name}, of which checksums.txt has no file.");
        folder.add_damage(file, Code::Corrupt, what);
    } else if let Some((stream, file)) = absent_stream.zip(folder.find(names::SUBSTREAMS)) {
        let name = shorten(stream.as_bytes());
        let what = format_args!("It lists the stream {name}, of which checksums.txt has no file.");
        folder.add(file, FileState::Damaged, finding(Code::Corrupt, what));
    }
}
