//! ClickHouse blocks.

use tightwire::clickhouse::{
    CompressOptions, Compressor, DEFAULT_BLOCK_SIZE, DecompressOptions, Decompressor, Encoded,
    Verified,
};
use tightwire::{DEFAULT_MAX_OUTPUT, Result};

use crate::{Value, state, unknown_call};

pub fn call<'a>(name: &str, args: &'a Value<'a>) -> Result<Value<'a>> {
    match name {
        "compress" => body(Encoded::new(args.get("data")?, &compress_options(args)?)?),
        "decompress" => {
            let body = Verified::new(args.get("body")?, &decompress_options(args)?)?;
            Ok(Value::unwritten(body.raw_len(), move |out| body.decode_to(out)))
        }

        "Compressor.new" => Ok(state::keep(Compressor::new(&compress_options(args)?)?)),
        "Compressor.batchSize" => {
            state::with(args, |stream: &mut Compressor| Ok(stream.batch_size().into()))
        }
        "Compressor.compress" => state::with(args, |stream: &mut Compressor| {
            body(stream.compress_parts(args.get("chunk")?)?)
        }),
        "Compressor.flush" => {
            state::with(args, |stream: &mut Compressor| Ok(stream.flush()?.into()))
        }

        "Decompressor.new" => Ok(state::keep(Decompressor::new(&decompress_options(args)?)?)),
        "Decompressor.feed" => state::with(args, |stream: &mut Decompressor| {
            stream.feed(args.get("chunk")?).map(Value::from)
        }),
        "Decompressor.needsInput" => {
            state::with(args, |stream: &mut Decompressor| Ok(stream.needs_input().into()))
        }
        "Decompressor.read" => state::with(args, |stream: &mut Decompressor| {
            Value::copy_of(stream.read(DEFAULT_BLOCK_SIZE)?)
        }),
        "Decompressor.finish" => {
            state::with(args, |stream: &mut Decompressor| stream.finish().map(Value::from))
        }
        _ => Err(unknown_call(name)),
    }
}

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
