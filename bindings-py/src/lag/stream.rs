//! One pass over the source, offered to any number of consumers.
//!
//! Some consumers export a stream once for its schema and again for its rows, so exporting costs
//! nothing. The first to ask for a batch takes the pipeline, and any other gets an error rather
//! than a part of the rows. No lock is held while the source runs, which may need the GIL.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use arrow_schema::ffi::FFI_ArrowSchema;
use tightwire::Error;

use super::pipeline::{Pipeline, bad_schema};
use crate::ffi::arrow::{Failure, Producer, RecordBatch, copy_schema};

pub struct Shared {
    schema: Mutex<FFI_ArrowSchema>,
    unread: Mutex<Option<Pipeline>>,
    /// With our own error, unless it was the source that failed.
    failure: OnceLock<(Failure, Option<Error>)>,
}

impl Shared {
    pub fn new(pipeline: Pipeline, schema: FFI_ArrowSchema) -> Arc<Self> {
        let (schema, unread) = (Mutex::new(schema), Mutex::new(Some(pipeline)));
        Arc::new(Self { schema, unread, failure: OnceLock::new() })
    }

    pub fn schema(&self) -> tightwire::Result<FFI_ArrowSchema> {
        copy_schema(&lock(&self.schema), vec![]).map_err(bad_schema)
    }

    pub fn error(&self) -> Option<&Error> {
        self.failure.get()?.1.as_ref()
    }

    pub fn reader(self: &Arc<Self>) -> impl Producer {
        Reader { shared: Arc::clone(self), pipeline: None, is_finished: false }
    }

    fn fail(&self, failure: Failure, error: Option<Error>) -> Failure {
        self.failure.get_or_init(|| (failure, error)).0.clone()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Reader {
    shared: Arc<Shared>,
    pipeline: Option<Pipeline>,
    is_finished: bool,
}

impl Producer for Reader {
    fn schema(&mut self) -> Result<FFI_ArrowSchema, Failure> {
        Ok(self.shared.schema()?)
    }

    fn next(&mut self) -> Result<Option<RecordBatch>, Failure> {
        let shared = &self.shared;
        if let Some((failure, _)) = shared.failure.get() {
            return Err(failure.clone());
        }
        if self.is_finished {
            return Ok(None);
        }
        // It is put back only after a sound batch, so the end or an error frees the state.
        let pipeline = self.pipeline.take().or_else(|| lock(&shared.unread).take());
        let mut pipeline = pipeline.ok_or_else(|| {
            Error::invalid_argument("this stream has been read already: call lag() again")
        })?;
        let next = pipeline.source.next().map_err(|failure| shared.fail(failure, None))?;
        let Some(mut batch) = next else {
            self.is_finished = true;
            return Ok(None);
        };
        let added = pipeline.add_columns(&mut batch);
        added.map_err(|error| shared.fail(error.clone().into(), Some(error)))?;
        self.pipeline = Some(pipeline);
        Ok(Some(batch))
    }
}
