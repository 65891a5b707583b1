//! Reads the sources, merges them if there are several, and adds the lag's columns.

use arrow_schema::Schema;
use arrow_schema::ffi::FFI_ArrowSchema;
use tightwire_arrow::lag::{ArrowLag, ArrowMerge, merged_schema};

use crate::arrow_stream::{Batches, OnePassStream};
use crate::ffi::arrow::{Failure, OutputBatch, Source, bad_schema, copy_schema};

/// The sources of one call, and the schema of the rows that they give together.
pub struct Sources {
    sources: Vec<Source>,
    /// `None` for a single source, whose columns are passed on as they are.
    merged: Option<Schema>,
    pub schema: FFI_ArrowSchema,
}

impl Sources {
    pub fn new(sources: Vec<Source>) -> tightwire::Result<Self> {
        let schemas: Vec<_> = sources.iter().map(Source::schema).collect();
        let (schema, merged) = match schemas[..] {
            [only] => (copy_schema(only, vec![]), None),
            _ => {
                let merged = merged_schema(&schemas)?;
                (FFI_ArrowSchema::try_from(&merged), Some(merged))
            }
        };
        Ok(Self { sources, merged, schema: schema.map_err(bad_schema)? })
    }

    /// The stream of these rows with the columns that `lag` adds.
    pub fn lagged(self, lag: ArrowLag) -> tightwire::Result<OnePassStream> {
        let Self { sources, merged, schema } = self;
        let added = lag.added_fields().iter().map(FFI_ArrowSchema::try_from);
        let schema = added.collect::<Result<_, _>>().and_then(|added| copy_schema(&schema, added));
        let merge = merged.map(|merged| ArrowMerge::new(&merged, &lag, sources.len()));
        Ok(OnePassStream::new(schema.map_err(bad_schema)?, Pipeline { sources, merge, lag }, "lag"))
    }
}

struct Pipeline {
    sources: Vec<Source>,
    merge: Option<ArrowMerge>,
    lag: ArrowLag,
}

impl Batches for Pipeline {
    fn next(&mut self) -> Result<Option<OutputBatch>, Failure> {
        let Self { sources, merge, lag } = self;
        let (added, batch) = if let Some(merge) = merge {
            let read = |source: usize| -> Result<_, Failure> {
                Ok(sources[source].next()?.map(|batch| batch.columns()).transpose()?)
            };
            let Some(columns) = merge.next_batch(read)? else { return Ok(None) };
            let added = lag.process(|index| Ok(columns[index].clone()))?;
            (added, OutputBatch::new(columns[0].len()).with_columns(&columns))
        } else {
            let Some(batch) = sources[0].next()? else { return Ok(None) };
            (lag.process(|index| batch.column(index))?, batch.pass_on())
        };
        Ok(Some(batch.with_columns(&added)))
    }
}
