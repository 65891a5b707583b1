//! Between Native blocks and whole columns: those of Arrow streams and of pandas frames.

mod encoder;
mod frame_in;
mod frame_out;
mod input;
mod loaded;
mod reply;
mod stream;

use pyo3::prelude::*;

#[pymodule(submodule)]
pub mod arrow {
    #[pymodule_export]
    use super::{
        encoder::ColumnEncoder, frame_out::FrameReader, input::ArrowInput, loaded::ArrowLoader,
        stream::ArrowStream,
    };
}
