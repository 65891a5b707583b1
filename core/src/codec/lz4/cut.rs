//! Says where in a sequence a block was cut. The kernels only notice that it was.

use alloc::format;
use alloc::string::String;

/// Walks the sequences of `block`, which a kernel has found to be cut, and describes its end.
pub(crate) fn describe_cut(mut block: &[u8]) -> String {
    loop {
        if let Err(place) = skip_sequence(&mut block) {
            return format!("the block ends {place}");
        }
    }
}

/// Fails with the place at which the input ran out.
fn skip_sequence(input: &mut &[u8]) -> Result<(), String> {
    let token = *input.split_off_first().ok_or("without its closing run of literals")?;
    let literal_len = take_length(input, token >> 4).ok_or("inside the length of a literal run")?;
    let found = input.len();
    input.split_off(..literal_len).ok_or_else(|| {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        format!(
            "{found} byte{} into a run of {literal_len} literal{}",
            plural(found),
            plural(literal_len)
        )
    })?;
    input.split_off(..2).ok_or("inside the offset of a match")?;
    take_length(input, token & 15).ok_or("inside the length of a match")?;
    Ok(())
}

fn take_length(input: &mut &[u8], nibble: u8) -> Option<usize> {
    let (mut length, mut has_more) = (usize::from(nibble), nibble == 15);
    while has_more {
        let byte = *input.split_off_first()?;
        (length, has_more) = (length.saturating_add(byte.into()), byte == u8::MAX);
    }
    Some(length)
}
