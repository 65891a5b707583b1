//! The outline of a placeholder's type. An unknown type is no error: the server judges it.

use alloc::string::String;
use alloc::vec::Vec;

use crate::clickhouse::http::sql::{is_word_char, quoted_len};

/// A type without its Nullable and LowCardinality wrappers. The default stands for any type.
#[derive(Debug, Default)]
pub(super) struct TypeName<'a> {
    /// In lower case, such as "array".
    pub family: String,
    /// The texts between the brackets, which are parsed when they are needed.
    pub arguments: Vec<&'a str>,
    is_nullable: bool,
}

impl<'a> TypeName<'a> {
    pub fn parse(mut text: &'a str) -> Self {
        let mut is_nullable = false;
        loop {
            let (family, rest) = text.split_once('(').unwrap_or((text, ""));
            let family = family.trim().to_ascii_lowercase();
            let arguments = split_arguments(rest);
            match (family.as_str(), arguments.as_slice()) {
                ("nullable" | "lowcardinality", &[inner]) => {
                    is_nullable |= family == "nullable";
                    text = inner;
                }
                _ => return Self { family, arguments, is_nullable },
            }
        }
    }

    /// The type of an array's items, or of a map's keys (0) or values (1).
    pub fn argument(&self, index: usize) -> Self {
        self.arguments.get(index).map_or_else(Self::default, |text| Self::parse(text))
    }

    /// The name, if any, and the type of each element of a tuple.
    pub fn elements(&self) -> impl Iterator<Item = (Option<&'a str>, Self)> {
        self.arguments.iter().map(|&text| {
            let name_len = match text.as_bytes() {
                quoted @ [b'`' | b'"', ..] => quoted_len(quoted),
                _ => text.find(|c| !is_word_char(c)).unwrap_or(text.len()),
            };
            let (name, rest) = text.split_at(name_len);
            if rest.trim_start().starts_with(is_word_char) {
                (Some(name.trim_matches(['`', '"'])), Self::parse(rest))
            } else {
                (None, Self::parse(text))
            }
        })
    }

    /// Whether the server infers the type from the value's text.
    pub fn is_inferred(&self) -> bool {
        matches!(self.family.as_str(), "" | "dynamic" | "variant")
    }

    pub fn takes_null(&self) -> bool {
        self.is_nullable || self.is_inferred()
    }

    pub fn is_string(&self) -> bool {
        matches!(self.family.as_str(), "string" | "fixedstring")
    }

    pub fn is_numeric(&self) -> bool {
        let has_prefix = |prefix| self.family.starts_with(prefix);
        self.integer().is_some()
            || ["float", "bfloat", "decimal", "bool"].into_iter().any(has_prefix)
    }

    /// Whether an integer type is signed, and its number of bits.
    pub fn integer(&self) -> Option<(bool, u32)> {
        // The server also takes standard SQL's names, such as BIGINT UNSIGNED.
        let is_signed = !self.family.ends_with(" unsigned");
        match self.family.split(' ').next()? {
            "tinyint" => return Some((is_signed, 8)),
            "smallint" => return Some((is_signed, 16)),
            "mediumint" | "int" | "integer" => return Some((is_signed, 32)),
            "bigint" => return Some((is_signed, 64)),
            _ => {}
        }
        let (sign, bits) = self.family.split_once("int")?;
        let bits = bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128, 256].contains(bits))?;
        matches!(sign, "" | "u").then_some((sign.is_empty(), bits))
    }

    /// How many digits a decimal type has after the point.
    pub fn decimal_scale(&self) -> Option<usize> {
        let index = usize::from(self.family.strip_prefix("decimal")?.is_empty());
        self.arguments.get(index).map_or(Some(0), |scale| scale.parse().ok())
    }

    /// Whether it is any type that holds a day.
    pub fn has_day(&self) -> bool {
        self.family.starts_with("date") || self.is_datetime()
    }

    /// Whether it is DateTime64, or `DateTime(3)`, which is another name for it.
    pub fn is_datetime64(&self) -> bool {
        let has_scale = self.arguments.first().is_some_and(|scale| scale.parse::<u8>().is_ok());
        self.family == "datetime64" || self.is_datetime() && has_scale
    }

    /// Whether it is a DateTime of whole seconds.
    pub fn is_datetime32(&self) -> bool {
        self.is_datetime() && !self.is_datetime64()
    }

    pub fn is_datetime(&self) -> bool {
        matches!(self.family.as_str(), "datetime" | "datetime32" | "timestamp")
    }
}

/// Splits what follows an opening bracket at its commas, up to the closing bracket.
fn split_arguments(text: &str) -> Vec<&str> {
    let mut arguments = Vec::new();
    let (mut start, mut at, mut depth) = (0, 0, 0_usize);
    while let rest @ [byte, ..] = &text.as_bytes()[at..] {
        match byte {
            b'\'' | b'"' | b'`' => at += quoted_len(rest) - 1,
            b',' | b')' if depth == 0 => {
                arguments.push(text[start..at].trim());
                start = at + 1;
            }
            b'(' => depth += 1,
            b')' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    arguments.retain(|argument| !argument.is_empty());
    arguments
}
