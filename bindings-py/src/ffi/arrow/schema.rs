//! Checks and copies schemas, whatever types they hold.

use std::ffi::{CStr, c_char};
use std::ptr;

use arrow_schema::ArrowError;
use arrow_schema::ffi::{FFI_ArrowSchema, Flags};
use tightwire::{Error, ErrorCode};

/// Types and values are walked by recursion, so their nesting needs a limit.
const MAX_DEPTH: usize = 128;

pub fn bad_schema(error: ArrowError) -> Error {
    Error::invalid_argument(format_args!("cannot read the input's schema: {error}"))
}

/// arrow-schema panics on a name that is not UTF-8, and cannot copy such metadata.
pub(super) fn check_schema(schema: &FFI_ArrowSchema, depth: usize) -> tightwire::Result<()> {
    if depth > MAX_DEPTH {
        let message = format_args!("expected a type of at most {MAX_DEPTH} levels, found more");
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    // SAFETY: the specification's struct starts with its format and its name, each null or text.
    let texts = unsafe {
        let texts = ptr::from_ref(schema).cast::<[*const c_char; 2]>().read();
        texts.into_iter().filter(|text| !text.is_null()).map(|text| CStr::from_ptr(text))
    };
    for text in texts {
        text.to_str().map_err(|_| {
            Error::invalid_argument(format_args!("expected names in UTF-8, found {text:?}"))
        })?;
    }
    if schema.metadata().is_err() {
        let owner = match schema.name() {
            None | Some("") => "the schema".into(),
            Some(name) => format!("{name:?}"),
        };
        return Err(Error::invalid_argument(format_args!(
            "expected metadata in UTF-8, found binary metadata on {owner}: remove it first"
        )));
    }
    schema.children().chain(schema.dictionary()).try_for_each(|part| check_schema(part, depth + 1))
}

/// A copy of `schema`, whatever its types, with `added` after its children.
pub fn copy_schema(
    schema: &FFI_ArrowSchema,
    added: Vec<FFI_ArrowSchema>,
) -> Result<FFI_ArrowSchema, ArrowError> {
    let copy = |part| copy_schema(part, vec![]);
    let children = schema.children().map(copy).chain(added.into_iter().map(Ok));
    let children = children.collect::<Result<_, _>>()?;
    let dictionary = schema.dictionary().map(copy).transpose()?;
    let mut metadata = Vec::from_iter(schema.metadata()?);
    metadata.sort();
    let copy = FFI_ArrowSchema::try_new(schema.format(), children, dictionary)?
        .with_name(schema.name().unwrap_or_default())?
        .with_flags(schema.flags().unwrap_or(Flags::NULLABLE))?;
    // SAFETY: `copy` comes from `try_new`, so its private data is arrow-schema's own.
    unsafe { copy.with_metadata(metadata) }
}
