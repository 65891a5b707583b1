//! Reading the name of a type, and a structure such as `id UInt32, name String`.

use alloc::string::String;
use alloc::vec::Vec;

use super::name::SIMPLE;
use super::tree::{Enum, Field, JsonType, MAX_DEPTH, Scalar, Type, first_repeated};
use crate::clickhouse::rows::fault::{excerpt, shown_name, shown_text, unsupported_type};
use crate::clickhouse::rows::quote::{is_word_char, unquote};
use crate::{Error, ErrorCode, Result};

impl Type {
    /// Reads a type's name, such as `Array(Nullable(String))`.
    ///
    /// # Errors
    /// `UNSUPPORTED_METHOD` for an unknown type, `LIMIT_EXCEEDED` beyond [`MAX_DEPTH`], and
    /// `INVALID_ARGUMENT` for any other fault.
    pub fn parse(name: &str) -> Result<Self> {
        let mut parser = Parser { rest: name, depth: 0 };
        let ty = parser.ty()?;
        parser.end("the end of the type")?;
        Ok(ty)
    }
}

/// Reads a list of columns as `CREATE TABLE` takes it, such as `id UInt32, name String`.
///
/// A column with a `DEFAULT` has [`Field::has_default`]. `CODEC`, `COMMENT` and `TTL` are skipped.
///
/// # Errors
/// As [`Type::parse`], and `INVALID_ARGUMENT` if two columns have one name.
pub fn parse_structure(structure: &str) -> Result<Vec<Field>> {
    let mut parser = Parser { rest: structure.trim_start_matches('\u{feff}'), depth: 0 };
    let mut fields = Vec::new();
    loop {
        let (name, ty) = (parser.name()?, parser.ty()?);
        let has_default = parser.eat_keyword("DEFAULT");
        if has_default || ["CODEC", "COMMENT", "TTL"].iter().any(|it| parser.eat_keyword(it)) {
            parser.skip_expression()?;
        }
        fields.push(Field { name, ty, has_default });
        if !parser.eat(',') || parser.peek().is_none() {
            break;
        }
    }
    parser.end("a comma or the end of the structure")?;
    match first_repeated(fields.iter().map(|field| &field.name)) {
        Some(name) => Err(Error::invalid_argument(format_args!(
            "the structure has two columns called {}",
            shown_name(name)
        ))),
        None => Ok(fields),
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

/// The grammar.
impl Parser<'_> {
    fn ty(&mut self) -> Result<Type> {
        if self.depth == MAX_DEPTH {
            let message = format_args!("a type is nested more than {MAX_DEPTH} levels deep");
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        let start = self.rest.trim_start();
        let family = self.word().ok_or_else(|| self.expected("a type"))?;
        self.depth += 1;
        let ty = if self.eat('(') {
            let ty = self.with_parameters(family)?;
            self.expect(')')?;
            ty
        } else {
            Some(without_parameters(family)?)
        };
        self.depth -= 1;
        ty.ok_or_else(|| {
            let name = excerpt(&start[..start.len() - self.rest.len()]);
            Error::invalid_argument(format_args!("ClickHouse does not allow the type {name}"))
        })
    }

    /// Gives `None` if the parameters are well-formed but not allowed.
    fn with_parameters(&mut self, family: &str) -> Result<Option<Type>> {
        Ok(match family {
            "Nullable" => Type::nullable(self.ty()?),
            "LowCardinality" => Type::low_cardinality(self.ty()?),
            "Array" => Some(Type::Array(self.ty()?.into())),
            "Map" => {
                let key = self.ty()?;
                self.expect(',')?;
                Some(Type::Map(key.into(), self.ty()?.into()))
            }
            "Tuple" if self.is_at_named_element() => Type::named_tuple(self.list(Self::element)?),
            "Tuple" => Some(Type::Tuple { names: None, types: self.list(Self::ty)? }),
            "Nested" => Type::nested(self.list(Self::element)?),
            "Variant" => Type::variant(self.list(Self::ty)?),
            "SimpleAggregateFunction" => {
                let function = self.skip_expression()?;
                self.expect(',')?;
                Some(Type::simple_aggregate(function, self.ty()?))
            }
            "Dynamic" => Some(Type::Dynamic { max_types: self.parameter("max_types")? }),
            "JSON" => Type::json(self.json_parameters()?),
            "FixedString" => Type::fixed_string(self.number()?),
            "Decimal" => {
                Type::decimal(self.number()?, if self.eat(',') { self.number()? } else { 0 })
            }
            "Decimal32" => Type::decimal(9, self.number()?),
            "Decimal64" => Type::decimal(18, self.number()?),
            "Decimal128" => Type::decimal(38, self.number()?),
            "Decimal256" => Type::decimal(76, self.number()?),
            "DateTime" => Some(Scalar::DateTime { zone: self.zone()? }.into()),
            "DateTime64" => {
                let scale = self.number()?;
                let zone = if self.eat(',') { self.zone()? } else { None };
                (scale <= 9).then(|| Scalar::DateTime64 { scale, zone }.into())
            }
            "Time64" => {
                let scale = self.number()?;
                (scale <= 9).then(|| Scalar::Time64 { scale }.into())
            }
            "Enum" | "Enum8" | "Enum16" => self.enum_members(family)?,
            _ => {
                without_parameters(family)?;
                return Err(Error::invalid_argument(format_args!("{family} has no parameters")));
            }
        })
    }

    /// A name is followed by a type. A type is followed by a bracket or a comma.
    fn is_at_named_element(&self) -> bool {
        let mut ahead = *self;
        ahead.name().is_ok() && ahead.word().is_some()
    }

    fn element(&mut self) -> Result<(String, Type)> {
        Ok((self.name()?, self.ty()?))
    }

    fn zone(&mut self) -> Result<Option<String>> {
        Ok(Some(self.string()?).filter(|zone| !zone.is_empty()))
    }

    fn enum_members(&mut self, family: &str) -> Result<Option<Type>> {
        let mut value: i16 = 0;
        let members = self.list(|parser| {
            let name = parser.string()?;
            value = if parser.eat('=') { parser.number()? } else { value.saturating_add(1) };
            Ok((name, value))
        })?;
        let is_wide = family == "Enum16"
            || family == "Enum" && members.iter().any(|member| i8::try_from(member.1).is_err());
        Ok(Enum::new(1 + u8::from(is_wide), members).map(|members| Scalar::Enum(members).into()))
    }

    fn json_parameters(&mut self) -> Result<JsonType> {
        let mut json = JsonType::default();
        self.list(|parser| {
            if let Some(max) = parser.parameter("max_dynamic_paths")? {
                json.max_paths = Some(max);
            } else if let Some(max) = parser.parameter("max_dynamic_types")? {
                json.max_types = Some(max);
            } else if !parser.eat_keyword("SKIP") {
                json.typed_paths.push(parser.element()?);
            } else if let Some(pattern) = parser.regexp() {
                json.skipped_patterns.push(pattern);
            } else {
                json.skipped_paths.push(parser.name()?);
            }
            Ok(())
        })?;
        Ok(json)
    }

    /// Reads `REGEXP 'pattern'`, if that comes next.
    fn regexp(&mut self) -> Option<String> {
        let mut ahead = *self;
        let pattern = ahead.eat_keyword("REGEXP").then(|| ahead.string().ok())??;
        *self = ahead;
        Some(pattern)
    }

    /// Reads `name = number`, if that comes next.
    fn parameter<T: core::str::FromStr>(&mut self, name: &str) -> Result<Option<T>> {
        let mut ahead = *self;
        if !(ahead.eat_keyword(name) && ahead.eat('=')) {
            return Ok(None);
        }
        *self = ahead;
        self.number().map(Some)
    }

    /// Reads items between commas, up to a closing bracket.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.peek() != Some(')') {
            items.push(item(self)?);
            if !self.eat(',') {
                break;
            }
        }
        Ok(items)
    }
}

/// The tokens.
impl<'a> Parser<'a> {
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        self.rest.chars().next()
    }

    fn eat(&mut self, mark: char) -> bool {
        let is_next = self.peek() == Some(mark);
        if is_next {
            self.rest = &self.rest[1..];
        }
        is_next
    }

    fn expect(&mut self, mark: char) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("'{mark}'"))) }
    }

    fn end(&mut self, what: &str) -> Result<()> {
        self.peek().map_or(Ok(()), |_| Err(self.expected(what)))
    }

    fn word(&mut self) -> Option<&'a str> {
        self.peek()?;
        let is_part = |c: char| is_word_char(c) || c.is_alphanumeric();
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_part(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        Some(word).filter(|word| !word.is_empty())
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let mut ahead = *self;
        let is_next = ahead.word().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        if is_next {
            *self = ahead;
        }
        is_next
    }

    fn number<T: core::str::FromStr>(&mut self) -> Result<T> {
        self.peek();
        let digits = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = self.rest[..self.rest.len() - rest.len()].parse();
        let number = number.map_err(|_| self.expected("a number that the type allows"))?;
        self.rest = rest;
        Ok(number)
    }

    fn quoted(&mut self) -> Result<String> {
        let (text, rest) = unquote(self.rest).ok_or_else(|| self.expected("a closing quote"))?;
        self.rest = rest;
        Ok(text)
    }

    fn string(&mut self) -> Result<String> {
        if self.peek() == Some('\'') { self.quoted() } else { Err(self.expected("a string")) }
    }

    /// A bare or quoted name, or several joined by dots.
    fn name(&mut self) -> Result<String> {
        let mut name = String::new();
        loop {
            match self.peek() {
                Some('`' | '"') => name += &self.quoted()?,
                _ => name += self.word().ok_or_else(|| self.expected("a name"))?,
            }
            if !self.eat('.') {
                return Ok(name);
            }
            name.push('.');
        }
    }

    /// Skips to the next comma or closing bracket of this level, and returns what it skipped.
    fn skip_expression(&mut self) -> Result<&'a str> {
        let (start, mut open) = (self.rest, 0_usize);
        while let Some(next) = self.peek() {
            match next {
                '\'' | '`' | '"' => {
                    self.quoted()?;
                    continue;
                }
                ',' | ')' | ']' if open == 0 => break,
                '(' | '[' => open += 1,
                ')' | ']' => open -= 1,
                _ => {}
            }
            self.rest = &self.rest[next.len_utf8()..];
        }
        Ok(start[..start.len() - self.rest.len()].trim())
    }

    fn expected(&self, what: impl core::fmt::Display) -> Error {
        Error::invalid_argument(match self.rest.trim_start() {
            "" => alloc::format!("expected {what}, but the text ends"),
            rest => alloc::format!("expected {what}, but found {}", shown_text(rest)),
        })
    }
}

fn without_parameters(family: &str) -> Result<Type> {
    let integer = || {
        let unsigned = family.strip_prefix('U');
        let bits = unsigned.unwrap_or(family).strip_prefix("Int")?;
        let power = ["8", "16", "32", "64", "128", "256"].iter().position(|it| *it == bits)?;
        Some(Scalar::Int { bytes: 1 << power, signed: unsigned.is_none() })
    };
    let simple = || SIMPLE.into_iter().find(|entry| entry.0 == family).map(|entry| entry.1);
    Ok(match family {
        "DateTime" => Scalar::DateTime { zone: None }.into(),
        "DateTime64" => Scalar::DateTime64 { scale: 3, zone: None }.into(),
        "Time64" => Scalar::Time64 { scale: 3 }.into(),
        "Decimal" => Scalar::Decimal { precision: 10, scale: 0 }.into(),
        "Dynamic" => Type::Dynamic { max_types: None },
        "JSON" => Type::Json(Default::default()),
        _ => (integer().or_else(simple).map(Type::from))
            .or_else(|| Type::geo(family))
            .ok_or_else(|| unsupported_type(family))?,
    })
}
