//! The arrays and objects around a call's values. JavaScript code may run while these are touched.

use std::borrow::Cow;

use napi::bindgen_prelude::{
    FromNapiValue, JsObjectValue, JsValue, KeyCollectionMode, KeyConversion, KeyFilter, Object,
    ToNapiValue, Unknown,
};
use napi::{Env, ValueType};
use tightwire_js::MAX_DEPTH;

/// A JavaScript value whose arrays and objects are held in Rust.
pub enum Tree<'env> {
    Leaf(Unknown<'env>),
    List(Vec<Self>),
    Record(Vec<(Cow<'static, str>, Self)>),
}

impl<'env> Tree<'env> {
    /// Takes `value` apart, down to [`MAX_DEPTH`]. Inherited properties are ignored.
    pub fn gather(value: Unknown<'env>, depth: usize) -> napi::Result<Self> {
        if value.get_type()? != ValueType::Object || value.is_typedarray()? || depth == MAX_DEPTH {
            return Ok(Self::Leaf(value));
        }
        if value.is_array()? {
            let items = Vec::<Unknown>::from_unknown(value)?.into_iter();
            let items = items.map(|item| Self::gather(item, depth + 1));
            return items.collect::<napi::Result<_>>().map(Self::List);
        }
        let object = Object::from_unknown(value)?;
        let names = object.get_all_property_names(
            KeyCollectionMode::OwnOnly,
            KeyFilter::Enumerable,
            KeyConversion::NumbersToStrings,
        )?;
        let field = |name: String| {
            let value = Self::gather(object.get_named_property_unchecked(&name)?, depth + 1)?;
            Ok((name.into(), value))
        };
        let names = Vec::<String>::from_unknown(names.to_unknown())?;
        names.into_iter().map(field).collect::<napi::Result<_>>().map(Self::Record)
    }

    /// Makes the JavaScript value.
    pub fn assemble(self, env: &'env Env) -> napi::Result<Unknown<'env>> {
        match self {
            Self::Leaf(value) => Ok(value),
            Self::List(items) => {
                let items = items.into_iter().map(|item| item.assemble(env));
                items.collect::<napi::Result<Vec<_>>>()?.into_unknown(env)
            }
            Self::Record(fields) => {
                let mut object = Object::new(env)?;
                for (name, value) in fields {
                    object.set(name, value.assemble(env)?)?;
                }
                object.into_unknown(env)
            }
        }
    }
}
