//! Takes the layers off a value.

use alloc::vec::Vec;

use super::charset::{self, Damage};
use super::compression;
use crate::inspect::formats::{self, Evidence, Grade};
use crate::inspect::report::{Finding, Format};

#[derive(Default)]
pub struct Peeled {
    /// The body, if it is not the bytes that were given.
    pub inner: Option<Vec<u8>>,
    /// One for each layer, and for what is wrong with it.
    pub findings: Vec<Finding>,
    /// What the value once was, if a conversion has damaged it for good.
    pub ruined: Option<Format>,
}

pub fn peel(bytes: &[u8], max_output: usize) -> Peeled {
    let mut peeled = Peeled::default();
    if let Some(damage) = charset::assess(bytes) {
        peeled.findings.push(damage.finding(bytes));
        match damage {
            Damage::Undone(original) => peeled.inner = Some(original),
            Damage::Lasting(format, _) => return Peeled { ruined: Some(format), ..peeled },
        }
    }
    let outer = peeled.inner.as_deref().unwrap_or(bytes);
    let unwrapped = compression::unwrap(outer, max_output, &mut peeled.findings);
    Peeled { inner: unwrapped.or(peeled.inner), ..peeled }
}

/// The evidence that `bytes` are one of the formats, as they are or under a layer.
pub fn evidence(bytes: &[u8]) -> Evidence {
    let plain = formats::evidence(bytes);
    if plain.grade == Grade::Valid {
        return plain;
    }
    let converted = match charset::assess(bytes) {
        Some(Damage::Undone(original)) => formats::evidence(&original),
        Some(Damage::Lasting(_, bits @ 1..)) => Evidence::new(Grade::Hinted, bits),
        _ => Evidence::NONE,
    };
    plain.max(converted).max(compression::evidence(bytes))
}
