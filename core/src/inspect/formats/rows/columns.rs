//! Compares the columns that the content names with those of the caller's structure.

use alloc::string::ToString;

use crate::clickhouse::rows::{Scalar, Type};

/// What a server does with a column whose type is not the table's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// The formats with a row of types must spell each as the table does.
    Refuses,
    /// Native and JSON may differ in ways that change no value. Native converts the rest in silence.
    MayConvert,
}

impl Rule {
    pub fn accepts(self, found: &Type, expected: &Type) -> bool {
        match self {
            Self::Refuses => found == expected || found.to_string() == expected.to_string(),
            Self::MayConvert => hold_the_same_values(found, expected),
        }
    }
}

fn hold_the_same_values(one: &Type, other: &Type) -> bool {
    match (one.plain(), other.plain()) {
        (Type::Nullable(inner), other) | (other, Type::Nullable(inner)) => {
            hold_the_same_values(inner, other)
        }
        // Over HTTP, the server itself leaves the zone out of Native.
        (Type::Scalar(one), Type::Scalar(other)) => match (one, other) {
            (Scalar::DateTime { .. }, Scalar::DateTime { .. }) => true,
            (Scalar::DateTime64 { .. }, Scalar::DateTime64 { .. }) => one.scale() == other.scale(),
            _ => one == other,
        },
        (one, other) => {
            let (ones, others) = (one.children(), other.children());
            core::mem::discriminant(one) == core::mem::discriminant(other)
                && ones.len() == others.len()
                && ones.iter().zip(others).all(|(one, other)| hold_the_same_values(one, other))
        }
    }
}
