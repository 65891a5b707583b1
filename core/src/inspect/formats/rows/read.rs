//! Picks a reader for the content, and words what it finds.

use alloc::format;
use alloc::string::String;

use super::binary::{read_native, read_row_binary};
use super::plan::{self, Dialect, Hints, RowFormat, Syntax};
use super::stream::Stream;
use super::table::Table;
use super::text::TextReader;
use crate::Result;
use crate::clickhouse::rows::NativeReader;
use crate::inspect::formats::statement::Statement;
use crate::inspect::report::words::{Grouped, shorten};
use crate::inspect::report::{BadRow, Code, Finding, Rows};

/// Text whose format is only a guess is parsed whole up to this length. Parsing takes several times
/// as long as decoding, which would hold up the verdict on a large body.
const MAX_PARSED_GUESS: u64 = 4 << 20;
/// Of a longer one, this much is parsed if the rest can be counted as lines.
const SAMPLE_LEN: u64 = 256 << 10;

#[derive(Default)]
pub struct Outcome {
    pub rows: Option<Rows>,
    /// A `BAD_ROW`, a `COLUMN_MISMATCH`, or why some rows were not read. It has no offset yet.
    pub finding: Option<Finding>,
    /// What the verdict adds if rows went unchecked although nothing is wrong.
    pub caveat: Option<String>,
    /// The insert statement that the content starts with.
    pub statement: Option<Statement>,
}

/// How much to read.
#[derive(Clone, Copy)]
pub struct Extent {
    /// The first row to show, counted from 1.
    pub first: u64,
    /// The caller knows the count already.
    pub wants_only_preview: bool,
    /// How many lines the content has, if that is known and counting them may stand for parsing.
    pub lines: Option<u64>,
    pub content_len: u64,
    pub max_block_len: usize,
}

/// Reads the rows in `stream`. Fails only for lack of memory.
pub fn read(mut stream: Stream<'_>, hints: &Hints, extent: Extent) -> Result<Outcome> {
    stream.fetch()?;
    let mut hints = hints.clone();
    let statement = Statement::read(stream.data()).filter(|it| it.is_insert && it.format.is_some());
    if let Some(statement) = &statement {
        stream.consume(statement.len);
        (hints.format, hints.listed) = (statement.format.clone(), statement.columns.clone());
        hints.settings.extend(plan::syntax_settings(statement.masked.as_bytes()));
    }
    let outcome = if stream.data().is_empty() {
        Outcome::default()
    } else {
        read_rows(stream, &hints, extent)?
    };
    Ok(Outcome { statement, ..outcome })
}

fn read_rows(mut stream: Stream<'_>, hints: &Hints, extent: Extent) -> Result<Outcome> {
    let only = |finding| Ok(Outcome { finding: Some(finding), ..Outcome::default() });
    let fields = hints.fields();
    let guessed = || plan::guess(stream.data(), fields.as_deref()).map(String::from);
    let Some(name) = hints.format.clone().or_else(guessed) else { return Ok(Outcome::default()) };
    // Only someone who gave a structure expects the rows to be checked.
    let unchecked = |why: String| match fields {
        Some(_) => only(not_read(&why)),
        None => {
            let caveat = format!("Its rows were not checked: {why}.");
            Ok(Outcome { caveat: Some(caveat), ..Outcome::default() })
        }
    };
    let Some(format @ RowFormat { syntax, heading_rows }) = RowFormat::named(&name) else {
        return unchecked(format!("the inspector does not read {name}"));
    };
    if let Some(setting) = hints.setting_for(syntax) {
        return unchecked(format!("the inspector does not apply {setting}"));
    }
    if syntax == Syntax::RowBinary && heading_rows == 0 && fields.is_none() {
        let finding = not_read("RowBinary does not say what its columns are");
        return only(finding.with_hint("Give the structure, such as \"id UInt32, name String\"."));
    }

    let seems_text = hints.format.is_none() && matches!(syntax, Syntax::Text(_));
    let is_guess = seems_text && fields.is_none();
    let is_sampled =
        is_guess && extent.content_len > MAX_PARSED_GUESS && !extent.wants_only_preview;
    let extent = Extent { lines: extent.lines.filter(|_| is_sampled), ..extent };
    let mut table = read_table(&mut stream, name, format, hints, extent)?;
    // One whole JSON record shows that these are rows. Other text needs two lines to show it.
    let proof = if syntax == Syntax::Text(Dialect::JsonRows) { 1 } else { 2 };
    if seems_text && table.rows.bad.as_ref().is_some_and(|bad| bad.row <= proof) {
        if is_guess {
            return Ok(Outcome::default());
        }
        // The lengths of RowBinary's strings may all happen to be printable.
        stream.restart()?;
        let format = RowFormat { syntax: Syntax::RowBinary, heading_rows: 0 };
        let binary = read_table(&mut stream, "RowBinary".into(), format, hints, extent)?;
        if binary.rows.bad.is_none() && binary.unread.is_none() && !stream.ends_early() {
            table = binary;
        }
    }

    // A server writes no bad rows, but TSVRaw escapes nothing, and CSV's delimiter may be another.
    let may_be_misread = hints.is_reply
        && fields.is_none()
        && matches!(syntax, Syntax::Text(Dialect::Csv | Dialect::RawTsv));
    let bad = table.rows.bad.as_ref().map(|bad| match may_be_misread {
        true => bad_row(bad, &table).into_warning().with_hint(
            "The reply may be as it was asked for: a setting can change CSV's delimiter, and \
            TSVRaw does not escape tabs or line feeds.",
        ),
        false if is_guess => bad_row(bad, &table).into_warning(),
        false => bad_row(bad, &table),
    });
    let mismatch = |message: String| {
        Finding::new(Code::ColumnMismatch, None, format_args!("{message}")).into_warning()
    };
    let finding = bad.or(table.unread.as_deref().map(not_read)).or(table.difference.map(mismatch));
    let Rows { checked, count, format, .. } = &table.rows;
    let caveat = (checked < count).then(|| {
        let (count, checked) = (Grouped(*count), Grouped(*checked));
        format!(
            "Of its {count} lines, only the first {checked} were checked as {format}: give the \
            table's structure to check all."
        )
    });
    Ok(Outcome { rows: Some(table.rows), finding, caveat, statement: None })
}

fn read_table(
    stream: &mut Stream<'_>,
    name: String,
    RowFormat { syntax, heading_rows }: RowFormat,
    hints: &Hints,
    extent: Extent,
) -> Result<Table> {
    let fields = hints.fields();
    let mut table = Table {
        rows: Rows { format: name, first: extent.first, ..Rows::default() },
        cause: String::new(),
        unread: None,
        wants_only_preview: extent.wants_only_preview,
        expected: fields.clone(),
        difference: None,
    };
    match syntax {
        Syntax::Native => {
            let reader = NativeReader::new(extent.max_block_len).with_revision(hints.revision);
            read_native(stream, reader, &mut table)?;
        }
        Syntax::RowBinary => {
            read_row_binary(stream, fields.filter(|_| heading_rows == 0), &mut table)?
        }
        Syntax::Text(dialect) => {
            let mut reader = TextReader::new(dialect, heading_rows, fields, hints, &mut table);
            match extent.lines {
                Some(lines) => reader.read_sample(stream, SAMPLE_LEN, lines)?,
                None => reader.read(stream)?,
            }
        }
    }
    Ok(table)
}

fn not_read(why: &str) -> Finding {
    let message = format_args!("The rows were not all read: {why}.");
    Finding::new(Code::NotExamined, None, message)
        .into_warning()
        .with_hint("Extract the content, and read it with clickhouse-local.")
}

fn bad_row(BadRow { row, column, offset }: &BadRow, table: &Table) -> Finding {
    let column = column.as_ref().map(|name| format!(", column `{}`,", shorten(name.as_bytes())));
    let (column, format, cause) = (column.unwrap_or_default(), &table.rows.format, &table.cause);
    let message = format_args!(
        "Row {row}{column} cannot be read as {format} at byte {offset} of the content: {cause}."
    );
    Finding::new(Code::BadRow, None, message)
}
