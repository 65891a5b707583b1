//! The arguments that calls and batchers both take.

use alloc::string::String;
use alloc::vec::Vec;

use tightwire::{Error, Result};

use crate::Value;

/// Names and values alternate in one list.
pub fn pairs(flat: Vec<&str>) -> Vec<(String, String)> {
    flat.chunks_exact(2).map(|pair| (pair[0].into(), pair[1].into())).collect()
}

pub fn random<'a>(args: &'a Value<'a>) -> Result<[u8; 16]> {
    let random = args.get::<&[u8]>("random")?.try_into();
    random.map_err(|_| Error::invalid_argument("random must be 16 bytes"))
}
