//! Tells what a file from disk is, by its content and by its name.
//!
//! Content goes first. A name counts only if no user would give it to a file of their own, or if
//! the folder is named as a part is: `body.bin` and `count.txt` may be anything.

use super::bytes::{head, is_zeros};
use crate::clickhouse::block::layout::Header;
use crate::clickhouse::part::{checksums, distributed, marks, packed};

/// The first line of a `checksums.txt` whose list is in blocks.
pub(super) const CHECKSUMS_LINE: &[u8] = b"checksums format version: 4\n";

/// A longer file is not tried as marks unless its name says so: each shape takes a pass over it.
const MAX_NAMELESS_MARKS: usize = 4 << 20;

/// A kind of file. A text is what the verdict calls it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Blocks and nothing else.
    Blocks(&'static str),
    Checksums,
    /// A Distributed table's insert.
    Pending,
    /// Several small files in one.
    Packed,
    /// Marks that are not compressed. All but the oldest have a count of rows in each.
    PlainMarks {
        has_row_counts: bool,
    },
    /// Values that are not compressed, and may be any bytes.
    PlainValues(&'static str),
    Text(&'static str),
}

/// The text files of a part: the name, how the text starts if that is fixed, and what it is.
const TEXTS: [(&str, &str, &str); 9] = [
    ("columns.txt", "columns format version: ", "list of columns"),
    ("columns_substreams.txt", "columns substreams version: ", "list of streams"),
    ("ttl.txt", "ttl format version: ", "list of TTL bounds"),
    ("count.txt", "", "count of rows"),
    ("metadata_version.txt", "", "metadata version"),
    ("default_compression_codec.txt", "", "default codec"),
    ("serialization.json", "", "list of serialisations"),
    ("txn_version.txt", "", "record of transactions"),
    ("uuid.txt", "", "UUID"),
];

impl FileKind {
    /// What `file` is, if its content or its `path` shows that it comes from a server's disk.
    pub fn of(file: &[u8], path: Option<&str>) -> Option<Self> {
        Self::of_content(file).or_else(|| Self::of_path(path?, file)).or_else(|| {
            let is_marks = file.starts_with(&[0; 8])
                && file.len() <= MAX_NAMELESS_MARKS
                && marks::recognise(file).is_some();
            is_marks.then_some(Self::PlainMarks { has_row_counts: true })
        })
    }

    fn of_content(file: &[u8]) -> Option<Self> {
        let starts_with = |start: &str| !start.is_empty() && file.starts_with(start.as_bytes());
        let is_pending = distributed::has_signature(file)
            || file.starts_with(&distributed::UNREAD_SIGNATURE)
            || distributed::Header::parse(file).is_some();
        Some(match TEXTS.iter().find(|(_, start, _)| starts_with(start)) {
            Some((.., noun)) => Self::Text(noun),
            None if file.starts_with(checksums::MAGIC) => Self::Checksums,
            None if is_pending => Self::Pending,
            None => packed::parse_index(file).ok().map(|_| Self::Packed)?,
        })
    }

    fn of_path(path: &str, file: &[u8]) -> Option<Self> {
        let mut names = path.rsplit(['/', '\\']);
        let (name, folder) = (names.next()?, names.next().unwrap_or_default());
        // A shard's folder has its number or, in old servers, its escaped address.
        let is_queue = folder.starts_with("shard") && folder.contains("replica")
            || folder.contains("%2E") && folder.contains('@')
            || folder == "broken";
        if is_queue && name.strip_suffix(".bin").is_some_and(is_number) {
            return Some(Self::Pending);
        }
        let kind = Self::in_part(name)?;
        let is_wiped = !file.is_empty() && is_zeros(file);
        let is_telling = match kind {
            Self::Checksums => {
                is_wiped
                    || file
                        .get(CHECKSUMS_LINE.len()..)
                        .is_some_and(|list| Header::parse(list).is_ok())
            }
            Self::Text(_) => is_wiped || fits_text(name, file),
            Self::Packed => matches!(name, "skp_idx.packed" | "statistics.packed" | "data.packed"),
            _ => name.strip_suffix(".bin").is_none_or(|stem| {
                let stream = stem.rsplit_once('.').map_or("", |(_, stream)| stream);
                let stream = stream.trim_end_matches(|it: char| it.is_ascii_digit());
                matches!(stream, "size" | "null" | "dict" | "idx")
            }),
        };
        (is_telling || is_part_folder(folder)).then_some(kind)
    }

    /// What the file called `name` is, given that it belongs to a part.
    pub(super) fn in_part(name: &str) -> Option<Self> {
        let (stem, extension) = name.rsplit_once('.')?;
        Some(match (stem, extension) {
            ("checksums", "txt") => Self::Checksums,
            ("data", "bin") => Self::Blocks("data file of a compact part"),
            (_, "bin") => Self::Blocks("column file"),
            (_, "cmrk" | "cmrk2" | "cmrk3" | "cmrk4") => Self::Blocks("marks file"),
            (_, "mrk") => Self::PlainMarks { has_row_counts: false },
            (_, "mrk2" | "mrk3" | "mrk4") => Self::PlainMarks { has_row_counts: true },
            ("primary", "cidx") => Self::Blocks("primary index"),
            ("primary", "idx") => Self::PlainValues("primary index"),
            ("partition", "dat") => Self::PlainValues("partition key"),
            (_, "idx") if stem.starts_with("minmax_") => Self::PlainValues("min-max index"),
            (_, "idx" | "idx2") if stem.starts_with("skp_idx_") => match stem.ends_with(".pst") {
                true => Self::PlainValues("posting lists of a text index"),
                false => Self::Blocks("skip index"),
            },
            (_, "stats") if stem.starts_with("statistics_") => Self::Blocks("statistics file"),
            (_, "packed") => Self::Packed,
            _ => Self::Text(TEXTS.iter().find(|(known, ..)| *known == name)?.2),
        })
    }
}

/// Whether a file with the `name` of one of a part's texts starts as that text does.
fn fits_text(name: &str, file: &[u8]) -> bool {
    match name {
        "count.txt" | "metadata_version.txt" => str::from_utf8(head(file, 21)).is_ok_and(is_number),
        "default_compression_codec.txt" => file.starts_with(b"CODEC("),
        "serialization.json" => file.starts_with(b"{\"columns\":"),
        _ => false,
    }
}

/// A number as the server writes it, with no zero in front.
fn is_number(text: &str) -> bool {
    let is_digits = !text.is_empty() && text.bytes().all(|next| next.is_ascii_digit());
    is_digits && (text == "0" || !text.starts_with('0'))
}

/// A part's name has a partition, two block numbers and a level, as in `broken_202401_3_7_1`.
fn is_part_folder(folder: &str) -> bool {
    let is_partition = |id: &str| {
        let is_hash = id.len() == 32 && id.bytes().all(|next| next.is_ascii_hexdigit());
        let is_numbers =
            !id.is_empty() && id.bytes().all(|next| matches!(next, b'0'..=b'9' | b'-'));
        id == "all" || is_hash || is_numbers
    };
    let mut latest = [""; 4];
    let mut completes_name = |word| {
        latest = [latest[1], latest[2], latest[3], word];
        let [id, first, last, level] = latest;
        let is_in_order = (first.len(), first) <= (last.len(), last);
        is_partition(id) && [first, last, level].into_iter().all(is_number) && is_in_order
    };
    folder.ends_with(".proj") || folder.split('_').any(&mut completes_name)
}
