//! Runs an LZ4 kernel once, from one file to another, for `bench_arm.py` to count its instructions.

use std::error::Error;
use std::{env, fs};

use tightwire::lz4;

const USAGE: &str = "usage: tightwire-lz4-once compress|decompress|nothing INPUT OUTPUT";
const LARGEST_BLOCK: usize = 1 << 20;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, kernel, from, to] = &env::args().collect::<Vec<_>>()[..] else {
        return Err(USAGE.into());
    };
    let input = fs::read(from)?;
    let mut out = Box::new_uninit_slice(lz4::max_compressed_len(input.len().max(LARGEST_BLOCK)));
    let output: &[u8] = match kernel.as_str() {
        "compress" => lz4::compress(&input, &mut out),
        "decompress" => lz4::decompress(&input, &mut out)?,
        "nothing" => &[],
        _ => return Err(USAGE.into()),
    };
    Ok(fs::write(to, output)?)
}
