//! Binds values to the `{name:Type}` placeholders of a statement.
//!
//! The server does the substitution, so a value never becomes SQL. It reads each value from text
//! in the placeholder's type, and this module writes that text.
//!
//! A value above 128 KiB is too long for a parameter, in the URL or in a form. It goes as a
//! temporary table of one cell, whose text is the same, and its placeholder becomes a subquery.

mod literal;
mod placeholder;
mod scalar;
mod type_name;
mod value;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(super) use literal::string_literal;
use type_name::TypeName;
pub use value::Param;

use super::form::MAX_FIELD_LEN;
use super::sql::is_word_char;
use crate::{Error, Result};

/// A statement with the texts of its parameters.
#[derive(Default)]
pub(super) struct Bound {
    pub sql: String,
    /// The names start with `param_`.
    pub fields: Vec<(String, String)>,
    pub tables: Vec<Table>,
}

/// A temporary table that holds one long value.
pub(super) struct Table {
    pub name: String,
    pub structure: String,
    pub row: String,
}

pub(super) fn bind(sql: &str, params: &[(String, Param)], may_use_tables: bool) -> Result<Bound> {
    if let Some((name, _)) = params.iter().find(|(name, _)| !is_name(name)) {
        let problem = format_args!("has the name {name:?}, but only letters, digits and _ fit one");
        return Err(Error::invalid_option("params", problem));
    }
    let mut bound = Bound::default();
    // Each name and type that has been bound, and the SQL that stands for it.
    let mut known: Vec<((&str, &str), String)> = Vec::new();
    let mut copied = 0;
    let placeholders = if params.is_empty() { Vec::new() } else { placeholder::find_all(sql) };
    for found in placeholders {
        let Some((_, value)) = params.iter().rfind(|(name, _)| name == found.name) else {
            continue;
        };
        let key = (found.name, found.type_name);
        let index = match known.iter().position(|(other, _)| *other == key) {
            Some(index) => index,
            None => {
                // One value may need another text for each of its types.
                let is_taken = known.iter().any(|((name, _), _)| *name == found.name);
                let suffix = if is_taken { format!("_as_type_{}", known.len()) } else { "".into() };
                let name = format!("{}{suffix}", found.name);
                let expression = bound
                    .add(&name, found.type_name, value, may_use_tables)
                    .map_err(|problem| misfit(found.name, found.type_name, &problem))?;
                known.push((key, expression));
                known.len() - 1
            }
        };
        bound.sql.extend([&sql[copied..found.span.start], &known[index].1]);
        copied = found.span.end;
    }
    bound.sql.push_str(&sql[copied..]);
    Ok(bound)
}

impl Bound {
    /// Adds the text of `value`, and returns the SQL that reads it.
    fn add(
        &mut self,
        name: &str,
        type_name: &str,
        value: &Param,
        may_use_tables: bool,
    ) -> core::result::Result<String, String> {
        let target = TypeName::parse(type_name);
        if scalar::loses_sign_in_quotes(value, &target) {
            let array = Param::List(alloc::vec![value.clone()]);
            let array = self.add(name, &format!("Array({type_name})"), &array, false)?;
            return Ok(format!("arrayElement({array}, 1)"));
        }
        let text = literal::field(value, &target)?;
        if may_use_tables && text.len() > MAX_FIELD_LEN {
            let name = format!("_param_{name}");
            // A subquery's result is Nullable, and `IN` would take a bare one for a set of rows.
            let quoted_type = string_literal(type_name.as_bytes());
            let expression = format!("CAST((SELECT value FROM {name}), {quoted_type})");
            let structure = format!("value {type_name}");
            self.tables.push(Table { name, structure, row: text + "\n" });
            return Ok(expression);
        }
        self.fields.push((format!("param_{name}"), text));
        Ok(format!("{{{name}:{type_name}}}"))
    }
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(is_word_char)
}

fn misfit(name: &str, type_name: &str, problem: &str) -> Error {
    Error::invalid_argument(format_args!("parameter {name} does not fit {type_name}: {problem}"))
}
