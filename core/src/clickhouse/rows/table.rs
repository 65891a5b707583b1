//! What a client asks and tells the server around an insert or a read of rows.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::block::Block;
use super::fault::{excerpt, in_column, invalid_row, shown_name};
use super::native::read_native;
use super::quote::{identifier, unquote};
use super::types::{Field, Scalar, Type, first_repeated, parse_structure};
use crate::{Error, ErrorCode, Result};

/// The settings of every insert of rows. Without them the server would narrow a value, drop a
/// column or replace a NULL in silence if the table was altered after it was described.
pub const INSERT_SETTINGS: &[(&str, &str)] = &[
    ("input_format_native_allow_types_conversion", "0"),
    ("input_format_skip_unknown_fields", "0"),
    ("input_format_null_as_default", "0"),
    ("input_format_defaults_for_omitted_fields", "1"),
];

/// Replaces its namesake among [`INSERT_SETTINGS`] after `Batch::use_null_as_default`. If a column
/// stops being Nullable during such an insert, its NULLs become its default, as the ALTER makes
/// those that were stored before.
pub const NULL_AS_DEFAULT: (&str, &str) = ("input_format_null_as_default", "1");

/// The URL parameters of every read of rows. A user with `readonly=1` may send them. Without a
/// protocol version, the server drops the time zone from the type of a DateTime.
pub const READ_PARAMETERS: &[(&str, &str)] =
    &[("default_format", "Native"), ("client_protocol_version", "54405")];

/// Asks for the time zone of a column that names none. The reply is the name and a line break.
pub const SERVER_ZONE_QUERY: &str = "SELECT timezone() FORMAT TabSeparatedRaw";

/// The columns that an insert can fill.
#[derive(Clone, Debug)]
pub struct Table {
    quoted_name: String,
    fields: Vec<Field>,
    positional: usize,
    /// The table's other columns, each with the reason why a row cannot have it.
    excluded: Vec<(String, Error)>,
}

impl Table {
    /// The query whose reply [`from_description`](Self::from_description) reads.
    ///
    /// `table` is `name` or `database.name`. A part with a dot in it goes in backticks or double
    /// quotes. Any other character is part of the name, and never SQL.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if the name is empty.
    pub fn describe_query(table: &str) -> Result<String> {
        Ok(format!("DESCRIBE TABLE {} FORMAT Native", quote_table(table)?))
    }

    /// Reads the reply to [`describe_query`](Self::describe_query). With `columns`, the insert has
    /// only those, in that order.
    ///
    /// # Errors
    /// `INVALID_ARGUMENT` if `columns` is empty or repeats a name, `INVALID_ROW` if it names a
    /// column that cannot be inserted, and `CORRUPT` if the reply describes no table.
    pub fn from_description(table: &str, reply: &[u8], columns: Option<&[String]>) -> Result<Self> {
        let (mut fields, mut ephemeral, mut excluded) = (Vec::new(), Vec::new(), Vec::new());
        for block in read_native(reply)? {
            for row in 0..block.rows {
                let name = String::from(described(&block, "name", row)?);
                let kind = described(&block, "default_type", row)?;
                match Type::parse(described(&block, "type", row)?) {
                    _ if matches!(kind, "MATERIALIZED" | "ALIAS") => {
                        let reason = format_args!("the server computes this {kind} column");
                        excluded.push((name, invalid_row(reason)));
                    }
                    Err(error) => excluded.push((name, error)),
                    Ok(ty) => {
                        let field = Field { name, ty, has_default: !kind.is_empty() };
                        if kind == "EPHEMERAL" { &mut ephemeral } else { &mut fields }.push(field);
                    }
                }
            }
        }
        let positional = fields.len();
        fields.append(&mut ephemeral);
        let table = Self { quoted_name: quote_table(table)?, fields, positional, excluded };
        match (columns, table.excluded.first()) {
            (Some(columns), _) => table.select(columns),
            _ if !table.fields.is_empty() => Ok(table),
            (_, Some((name, _))) => Err(table.unknown_key(name)),
            _ => Err(not_a_description()),
        }
    }

    /// The columns of a structure, as [`parse_structure`] reads it. Such a table has no name.
    ///
    /// # Errors
    /// As [`parse_structure`].
    pub fn from_structure(structure: &str) -> Result<Self> {
        let fields = parse_structure(structure)?;
        Ok(Self {
            quoted_name: String::new(),
            positional: fields.len(),
            fields,
            excluded: Vec::new(),
        })
    }

    /// The same table with only these columns, in this order.
    ///
    /// # Errors
    /// As [`from_description`](Self::from_description).
    pub fn select(mut self, columns: &[String]) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::invalid_option("columns", "is empty"));
        }
        if let Some(name) = first_repeated(columns.iter()) {
            return Err(Error::invalid_option(
                "columns",
                format_args!("has {} twice", shown_name(name)),
            ));
        }
        let mut chosen = Vec::new();
        for name in columns {
            let at = self.fields.iter().position(|field| field.name == *name);
            chosen.push(self.fields.remove(at.ok_or_else(|| self.unknown_key(name))?));
        }
        let left_out = |field: Field| (field.name, invalid_row("it is not among `columns`"));
        self.excluded.retain(|(_, reason)| reason.code() == ErrorCode::InvalidRow);
        self.excluded.extend(self.fields.into_iter().map(left_out));
        Ok(Self { positional: chosen.len(), fields: chosen, ..self })
    }

    /// Checks, by a new reply to [`describe_query`](Self::describe_query), that rows which were
    /// encoded for these columns still mean the same. The server would not notice every change: it
    /// takes a `Tuple` whose names have changed places for the same type, for example.
    ///
    /// # Errors
    /// `SERVER_ERROR` if one of the columns is gone, has another type or has gained a `DEFAULT`,
    /// and `CORRUPT` if the reply describes no table.
    pub fn check_unchanged(&self, reply: &[u8]) -> Result<()> {
        let current = Self::from_description("table", reply, None)?;
        for field in &self.fields {
            let change = match current.fields.iter().find(|it| it.name == field.name) {
                None => "can no longer be inserted".into(),
                Some(now) if now.ty != field.ty => format!("is now {}", excerpt(&now.ty)),
                // A row that left the column out already holds the type's own default.
                Some(now) if now.has_default && !field.has_default => "now has a DEFAULT".into(),
                Some(_) => continue,
            };
            let name = shown_name(&field.name);
            let message = format_args!("the table was altered: column {name} {change}");
            return Err(Error::new(ErrorCode::ServerError, message).with_column(&field.name));
        }
        Ok(())
    }

    /// The columns, in the table's order but with the EPHEMERAL ones last.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// How many values a row without names has. They go to the first so many fields.
    pub fn positional(&self) -> usize {
        self.positional
    }

    /// Whether a naive time may need the answer to [`SERVER_ZONE_QUERY`].
    pub fn uses_server_zone(&self) -> bool {
        fn uses(ty: &Type) -> bool {
            match ty {
                Type::Scalar(Scalar::DateTime { zone } | Scalar::DateTime64 { zone, .. }) => {
                    zone.is_none()
                }
                Type::Dynamic { .. } => true,
                _ => ty.children().into_iter().any(uses),
            }
        }
        self.fields.iter().any(|field| uses(&field.ty))
    }

    /// The statement to send the Native blocks with, under [`INSERT_SETTINGS`].
    pub fn insert_statement(&self) -> String {
        let names: Vec<_> = self.fields.iter().map(|it| identifier(&it.name).to_string()).collect();
        format!("INSERT INTO {} ({}) FORMAT Native", self.quoted_name, names.join(", "))
    }

    /// The error for a row with a key that is not one of the fields. Place it with `in_row`.
    pub fn unknown_key(&self, key: &str) -> Error {
        match self.excluded.iter().find(|(name, _)| name == key) {
            Some((_, reason)) => in_column(reason.clone(), key),
            None => {
                invalid_row(format_args!("there is no column {}", shown_name(key))).with_column(key)
            }
        }
    }

    /// The error for a row without names that has `found` values. Place it with `in_row`.
    pub fn wrong_width(&self, found: usize) -> Error {
        let unsupported = self.excluded.iter().find(|(_, why)| why.code() != ErrorCode::InvalidRow);
        match unsupported {
            Some((name, _)) if found > self.positional => self.unknown_key(name),
            _ => {
                invalid_row(format_args!("expected {} values, but found {found}", self.positional))
            }
        }
    }
}

/// One cell of the reply to `DESCRIBE`.
fn described<'a>(block: &'a Block, column: &str, row: usize) -> Result<&'a str> {
    let cell = || {
        let at = block.fields.iter().position(|field| field.name == column)?;
        str::from_utf8(block.columns[at].stored(row)?).ok()
    };
    cell().ok_or_else(not_a_description)
}

fn not_a_description() -> Error {
    let message = "the reply to DESCRIBE lacks the name, type or default_type of a column";
    Error::new(ErrorCode::Corrupt, message)
}

pub(super) fn quote_table(table: &str) -> Result<String> {
    /// Splits one part off: a quoted one, or else all up to the next dot.
    fn part(text: &str) -> (String, &str) {
        let quoted = text.starts_with(['`', '"']).then(|| unquote(text)).flatten();
        quoted.filter(|(_, rest)| rest.is_empty() || rest.starts_with('.')).unwrap_or_else(|| {
            let (name, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
            (name.into(), rest)
        })
    }
    let (first, rest) = part(table);
    let parts = match rest.strip_prefix('.') {
        None => [first].into(),
        // Such as `.inner.view`.
        Some(_) if first.is_empty() => [table.into()].into(),
        Some(rest) => match part(rest) {
            (second, "") => Vec::from([first, second]),
            _ => [first, rest.into()].into(),
        },
    };
    if parts.iter().any(String::is_empty) {
        return Err(Error::invalid_option("table", "needs a name"));
    }
    Ok(parts.iter().map(|part| identifier(part).to_string()).collect::<Vec<_>>().join("."))
}
