//! Unpacks lagged values into Arrow's buffers.

use tightwire::lag::Column;
use tightwire::{Error, ErrorCode, Result};

use super::layout::{Layout, Shape, VIEW_INLINE_LEN, VIEW_WIDTH};
use super::packed::Reader;

const VALIDITY: usize = 0;

/// An array, with its buffers in the order of the C data interface.
pub struct Built {
    pub len: usize,
    pub null_count: usize,
    pub buffers: Vec<Vec<u8>>,
    pub children: Vec<Built>,
}

/// `layout` is free of dictionaries and runs.
pub fn build(column: &Column, layout: &Layout) -> Result<Built> {
    let mut array = Built::new(layout);
    for value in column.iter() {
        match (layout.shape, value) {
            // The usual case, without the detours that nesting needs.
            (Shape::Fixed { .. }, Some(bytes)) => {
                push_bit(&mut array.buffers[VALIDITY], array.len, true);
                array.buffers[1].extend_from_slice(bytes);
                array.len += 1;
            }
            _ => array.push(layout, value.is_some(), value.map(Reader).as_mut())?,
        }
    }
    array.finish(layout);
    Ok(array)
}

impl Built {
    fn new(layout: &Layout) -> Self {
        let buffers = match layout.shape {
            Shape::Null | Shape::Dictionary { .. } | Shape::RunEnd => vec![],
            Shape::FixedList { .. } | Shape::Struct => vec![vec![]],
            Shape::Boolean | Shape::Fixed { .. } => vec![vec![]; 2],
            Shape::View | Shape::ListView { .. } => vec![vec![]; 3],
            Shape::List { width } => vec![vec![], vec![0; width]],
            Shape::Bytes { width } => vec![vec![], vec![0; width], vec![]],
        };
        let children = layout.children.iter().map(Self::new).collect();
        Self { len: 0, null_count: 0, buffers, children }
    }

    /// Without a `value` the slot is blank. That is how a NULL is stored, and also the members of
    /// a NULL struct, which must be valid because their types may forbid NULL.
    fn push(
        &mut self,
        layout: &Layout,
        is_valid: bool,
        mut value: Option<&mut Reader>,
    ) -> Result<()> {
        let Self { len, null_count, buffers, children } = self;
        let slot = *len;
        *len += 1;
        *null_count += usize::from(!is_valid || buffers.is_empty());
        if let Some(validity) = buffers.get_mut(VALIDITY) {
            push_bit(validity, slot, is_valid);
        }

        let length = match (layout.shape, &mut value) {
            (Shape::Null | Shape::Boolean | Shape::Fixed { .. } | Shape::Struct, _) => 0,
            (_, Some(value)) => value.length(),
            (Shape::FixedList { len }, None) => len,
            (_, None) => 0,
        };
        match layout.shape {
            Shape::Null | Shape::Dictionary { .. } | Shape::RunEnd => {}
            Shape::Boolean => push_bit(&mut buffers[1], slot, value.is_some_and(Reader::flag)),
            Shape::Fixed { width, .. } => match value {
                Some(value) => buffers[1].extend_from_slice(value.bytes(width)),
                None => buffers[1].resize(*len * width, 0),
            },
            Shape::Bytes { width } => {
                buffers[2].extend_from_slice(value.map_or(&[], |value| value.bytes(length)));
                let end = buffers[2].len();
                push_index(&mut buffers[1], width, end)?;
            }
            Shape::View => push_view(buffers, value.map_or(&[], |value| value.bytes(length)))?,
            Shape::Struct => {
                for (child, layout) in children.iter_mut().zip(&layout.children) {
                    child.push_member(layout, value.as_deref_mut())?;
                }
            }
            Shape::List { .. } | Shape::ListView { .. } | Shape::FixedList { .. } => {
                let start = children[0].len;
                for _ in 0..length {
                    children[0].push_member(&layout.children[0], value.as_deref_mut())?;
                }
                if let Shape::List { width } = layout.shape {
                    push_index(&mut buffers[1], width, start + length)?;
                } else if let Shape::ListView { width } = layout.shape {
                    push_index(&mut buffers[1], width, start)?;
                    push_index(&mut buffers[2], width, length)?;
                }
            }
        }
        Ok(())
    }

    fn push_member(&mut self, layout: &Layout, mut parent: Option<&mut Reader>) -> Result<()> {
        let is_valid = parent.as_deref_mut().is_none_or(Reader::flag);
        self.push(layout, is_valid, parent.filter(|_| is_valid))
    }

    /// A view array ends with the lengths of its data buffers.
    fn finish(&mut self, layout: &Layout) {
        if let Shape::View = layout.shape {
            let lengths =
                self.buffers[2..].iter().flat_map(|data| (data.len() as i64).to_le_bytes());
            self.buffers.push(lengths.collect());
        }
        for (child, layout) in self.children.iter_mut().zip(&layout.children) {
            child.finish(layout);
        }
    }
}

fn push_bit(bits: &mut Vec<u8>, slot: usize, bit: bool) {
    if slot.is_multiple_of(8) {
        bits.push(0);
    }
    bits[slot / 8] |= u8::from(bit) << (slot % 8);
}

fn push_index(buffer: &mut Vec<u8>, width: usize, index: usize) -> Result<()> {
    if width == 4 && i32::try_from(index).is_err() {
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            "the lagged values of one batch overflow 32-bit offsets: use smaller batches",
        ));
    }
    buffer.extend_from_slice(&(index as u64).to_le_bytes()[..width]);
    Ok(())
}

fn push_view(buffers: &mut Vec<Vec<u8>>, bytes: &[u8]) -> Result<()> {
    let is_inline = bytes.len() <= VIEW_INLINE_LEN;
    if !is_inline && buffers[buffers.len() - 1].len() + bytes.len() > i32::MAX as usize {
        buffers.push(Vec::new());
    }
    let [_, views, earlier @ .., data] = &mut buffers[..] else { unreachable!("see `new`") };
    let end = views.len() + VIEW_WIDTH;
    push_index(views, 4, bytes.len())?;
    if is_inline {
        views.extend_from_slice(bytes);
        views.resize(end, 0);
    } else {
        views.extend_from_slice(&bytes[..4]);
        push_index(views, 4, earlier.len())?;
        push_index(views, 4, data.len())?;
        data.extend_from_slice(bytes);
    }
    Ok(())
}
