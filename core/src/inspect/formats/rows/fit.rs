//! Whether a cell of a text format suits its column's type.
//!
//! The server converts a great deal, and its settings let it convert more. So only what it refuses
//! by default counts as a misfit, and a cell that passes here may still be refused.

use alloc::vec::Vec;

use super::plan::Dialect;
use crate::clickhouse::rows::{Scalar, Type};

pub fn fits(ty: &Type, dialect: Dialect, text: &str) -> bool {
    // Values may hold any expression. Elsewhere, an empty cell or a null gives the default.
    if dialect == Dialect::Values || matches!(text, "" | "null" | "NULL" | r"\N") {
        return true;
    }
    match ty.plain() {
        Type::Nullable(inner) => fits(inner, dialect, text),
        Type::Array(_) => text.starts_with('['),
        Type::Scalar(scalar) => fits_scalar(scalar, dialect, text),
        _ => true,
    }
}

fn fits_scalar(scalar: &Scalar, dialect: Dialect, text: &str) -> bool {
    let is_json = matches!(dialect, Dialect::JsonRows | Dialect::JsonDocument);
    let is_digits = |text: &str| text.bytes().all(|next| next.is_ascii_digit());
    let parses = || scalar.push_text(text, &mut Ok, &mut Vec::new()).is_ok();
    match scalar {
        Scalar::Int { .. } | Scalar::Float32 | Scalar::Float64
            if is_json && matches!(text, "true" | "false") =>
        {
            true
        }
        // A number that is too large wraps around in silence.
        Scalar::Int { signed, .. } => {
            let signs: &[char] = if *signed { &['+', '-'] } else { &['+'] };
            is_digits(text.strip_prefix(signs).unwrap_or(text))
        }
        Scalar::Float32 | Scalar::Float64 | Scalar::BFloat16 | Scalar::Decimal { .. } => {
            text.parse::<f64>().is_ok()
        }
        Scalar::Uuid => parses() || text.len() == 32,
        Scalar::Ipv4 | Scalar::Ipv6 => {
            parses() || text.parse::<core::net::IpAddr>().is_ok() && *scalar == Scalar::Ipv6
        }
        Scalar::Enum(_) => parses() || text.contains('\\') || text.parse::<i16>().is_ok(),
        Scalar::Date | Scalar::Date32 | Scalar::DateTime { .. } | Scalar::DateTime64 { .. } => {
            text.bytes().any(|next| next.is_ascii_digit())
        }
        _ => true,
    }
}
