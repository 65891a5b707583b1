//! How a value chooses its member of a Variant.

use alloc::vec::Vec;

use super::types::{Scalar, Type};
use crate::sort;

/// What a value of Python or JavaScript is, as far as choosing a type for it goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// True or false.
    Bool,
    /// A whole number.
    Int,
    /// A float.
    Float,
    /// An exact decimal.
    Decimal,
    /// A string.
    Text,
    /// Bytes.
    Bytes,
    /// A UUID.
    Uuid,
    /// An IPv4 address.
    Ipv4,
    /// An IPv6 address.
    Ipv6,
    /// A date without a time.
    Date,
    /// A date with a time.
    Instant,
    /// A duration or a time of day.
    Duration,
    /// A list or an array.
    List,
    /// A tuple.
    Tuple,
    /// A dict, a Map or an object.
    Mapping,
}

impl Kind {
    /// The members of a Variant to try for a value of this kind, best first. The first that takes
    /// the value gets it.
    ///
    /// A member of the value's own kind comes first: the narrowest of the integers, and the most
    /// precise of the floats and times. Text goes to a String, and else to any type that reads it.
    pub fn candidates(self, members: &[Type]) -> Vec<usize> {
        let ranked = members.iter().enumerate();
        let mut ranked: Vec<_> = ranked.filter_map(|(at, ty)| Some((self.rank(ty)?, at))).collect();
        sort::sort_by(&mut ranked, Ord::cmp);
        ranked.into_iter().map(|(_, at)| at).collect()
    }

    /// A lower rank is better. The second number orders the types of one family.
    fn rank(self, ty: &Type) -> Option<(u8, usize)> {
        let scalar = match (self, ty.plain()) {
            (_, Type::Scalar(scalar)) => scalar,
            (Self::List, Type::Array(_))
            | (Self::Tuple, Type::Tuple { .. })
            | (Self::Mapping, Type::Tuple { names: Some(_), .. }) => return Some((0, 0)),
            (Self::List, Type::Tuple { .. })
            | (Self::Tuple, Type::Array(_))
            | (Self::Mapping, Type::Map(..)) => return Some((1, 0)),
            (Self::List, Type::Map(..)) | (Self::Mapping, Type::Json(_)) => return Some((2, 0)),
            _ => return None,
        };
        let width = scalar.width().unwrap_or(0);
        let is_float = matches!(scalar, Scalar::BFloat16 | Scalar::Float32 | Scalar::Float64);
        let finest_first = 76 - usize::from(scalar.scale());
        Some(match (self, scalar) {
            (Self::Bool, Scalar::Bool)
            | (Self::Text | Self::Bytes, Scalar::String)
            | (Self::Uuid, Scalar::Uuid)
            | (Self::Ipv4, Scalar::Ipv4)
            | (Self::Ipv6, Scalar::Ipv6) => (0, 0),
            (Self::Int, Scalar::Int { .. }) | (Self::Date, Scalar::Date | Scalar::Date32) => {
                (0, width)
            }
            (Self::Float, _) if is_float => (0, 8 - width),
            (Self::Decimal, Scalar::Decimal { .. })
            | (Self::Instant, Scalar::DateTime { .. } | Scalar::DateTime64 { .. })
            | (Self::Duration, Scalar::Time | Scalar::Time64 { .. }) => (0, finest_first),
            (Self::Text, Scalar::Enum(_))
            | (Self::Ipv4, Scalar::Ipv6)
            | (Self::Instant, Scalar::Date | Scalar::Date32)
            | (Self::Int | Self::Float, Scalar::Decimal { .. }) => (1, width),
            (Self::Bytes, Scalar::FixedString(_)) | (Self::Float, Scalar::Int { .. }) => (2, width),
            (Self::Int | Self::Text, _) if is_float => (4, 8 - width),
            (Self::Text, Scalar::FixedString(_)) => (5, width),
            (Self::Text, Scalar::Date | Scalar::Date32 | Scalar::Ipv4 | Scalar::Int { .. }) => {
                (2, width)
            }
            (Self::Text, _) => (3, finest_first),
            _ => return None,
        })
    }
}
