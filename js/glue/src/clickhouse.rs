//! ClickHouse blocks.

use tightwire::clickhouse::{
    CompressOptions, Compressor, DEFAULT_BLOCK_SIZE, DecompressOptions, Decompressor, Encoded,
    Verified,
};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::{Operations, Value, state};

pub const OPERATIONS: Operations = &[
    ("compress", |args| body(Encoded::new(args.get("data")?, &compress_options(args)?)?)),
    ("decompress", |args| {
        let body = Verified::new(args.get("body")?, &decompress_options(args)?)?;
        Ok(Value::unwritten(body.raw_len(), move |out| body.decode_to(out)))
    }),
    ("Compressor.new", |args| Ok(state::keep(Compressor::new(&compress_options(args)?)?))),
    ("Compressor.batchSize", |args| {
        state::with(args, |stream: &mut Compressor| Ok(stream.batch_size()))
    }),
    ("Compressor.workLength", |args| {
        state::with(args, |stream: &mut Compressor| Ok(stream.work_len(args.get("chunkLength")?)))
    }),
    ("Compressor.compress", |args| {
        state::with(args, |stream: &mut Compressor| {
            body(stream.compress_parts(args.get("chunk")?)?)
        })
    }),
    ("Compressor.flush", |args| state::with(args, Compressor::flush)),
    ("Decompressor.new", |args| Ok(state::keep(Decompressor::new(&decompress_options(args)?)?))),
    ("Decompressor.feed", |args| {
        state::with(args, |stream: &mut Decompressor| stream.feed(args.get("chunk")?))
    }),
    ("Decompressor.needsInput", |args| {
        state::with(args, |stream: &mut Decompressor| Ok(stream.needs_input()))
    }),
    ("Decompressor.read", |args| {
        state::with(args, |stream: &mut Decompressor| {
            Value::copy_of(stream.read(DEFAULT_BLOCK_SIZE)?)
        })
    }),
    ("Decompressor.finish", |args| state::with(args, |stream: &mut Decompressor| stream.finish())),
];

fn body<'a>(body: Encoded) -> Result<Value<'a>> {
    Ok(Value::unwritten(body.wire_len(), move |out| body.write_to(out)))
}

pub fn compress_options<'a>(args: &'a Value<'a>) -> Result<CompressOptions> {
    Ok(CompressOptions {
        method: args.get_or("method", "lz4")?.parse()?,
        level: args.get("level")?,
        block_size: args.get_or("blockSize", DEFAULT_BLOCK_SIZE)?,
        threads: args.get("threads")?,
    })
}

pub fn decompress_options<'a>(args: &'a Value<'a>) -> Result<DecompressOptions> {
    Ok(DecompressOptions {
        max_output: args.get_or("maxOutput", DEFAULT_MAX_OUTPUT)?,
        threads: args.get("threads")?,
    })
}
