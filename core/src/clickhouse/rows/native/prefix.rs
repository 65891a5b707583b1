//! Reading a column's prefix, which together with its type says how the data is laid out.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use super::marks::{
    DICTIONARY_VERSION, DYNAMIC_V1, DYNAMIC_V2, FLATTENED, JSON_AS_TEXT, JSON_V1, JSON_V2,
    VARIANT_BASIC, VARIANT_NULL,
};
use crate::Result;
use crate::clickhouse::rows::input::Input;
use crate::clickhouse::rows::types::{JsonType, Type, read_type_name};
use crate::sort;

/// How a column's data is laid out.
pub(super) enum Layout<'a> {
    Fixed(usize),
    String,
    /// Where each string ends, as for arrays, and then all their bytes.
    StringAfterOffsets,
    Nullable(Box<Self>),
    Array(Box<Self>),
    Tuple(Vec<Self>),
    Dictionary {
        keys: Box<Self>,
        is_nullable: bool,
    },
    Variant(Vec<Self>),
    Dynamic(DynamicLayout<'a>),
    Json {
        typed: Vec<Self>,
        paths: Vec<(&'a [u8], DynamicLayout<'a>)>,
        has_shared: bool,
    },
}

pub(super) struct DynamicLayout<'a> {
    pub(super) types: Vec<Type>,
    pub(super) members: Vec<Layout<'a>>,
    /// Where among the members the shared one goes, whose values each carry their own type. The
    /// flattened form has none.
    pub(super) shared: Option<usize>,
    /// Whether the shared values come after their offsets, rather than each after its length.
    pub(super) has_shared_offsets: bool,
}

impl Layout<'_> {
    /// Changes to the layout of strings that recent revisions of the TCP protocol have. The keys of
    /// a dictionary and the shared paths of JSON keep the old one.
    pub(super) fn put_offsets_before_strings(&mut self) {
        match self {
            Self::String => *self = Self::StringAfterOffsets,
            Self::Nullable(inner) | Self::Array(inner) => inner.put_offsets_before_strings(),
            Self::Tuple(all) | Self::Variant(all) => {
                all.iter_mut().for_each(Self::put_offsets_before_strings);
            }
            Self::Dynamic(dynamic) => dynamic.put_offsets_before_strings(),
            Self::Json { typed, paths, .. } => {
                typed.iter_mut().for_each(Self::put_offsets_before_strings);
                paths.iter_mut().for_each(|(_, dynamic)| dynamic.put_offsets_before_strings());
            }
            _ => {}
        }
    }
}

impl DynamicLayout<'_> {
    fn put_offsets_before_strings(&mut self) {
        self.members.iter_mut().for_each(Layout::put_offsets_before_strings);
        self.has_shared_offsets = true;
    }
}

pub(super) fn read_layout<'a>(ty: &Type, input: &mut Input<'a>) -> Result<Layout<'a>> {
    input.nested(|input| {
        Ok(match ty {
            Type::Scalar(scalar) => scalar.width().map_or(Layout::String, Layout::Fixed),
            Type::Alias { inner, .. } => read_layout(inner, input)?,
            Type::Nullable(inner) => Layout::Nullable(read_layout(inner, input)?.into()),
            Type::Array(item) => Layout::Array(read_layout(item, input)?.into()),
            Type::Map(key, value) => {
                let pair = vec![read_layout(key, input)?, read_layout(value, input)?];
                Layout::Array(Layout::Tuple(pair).into())
            }
            Type::Tuple { types, .. } if types.is_empty() => Layout::Fixed(1),
            Type::Tuple { types, .. } => Layout::Tuple(read_layouts(types, input)?),
            Type::LowCardinality(inner) => {
                read_version(input, "LowCardinality", &[DICTIONARY_VERSION])?;
                match read_layout(inner, input)? {
                    Layout::Nullable(keys) => Layout::Dictionary { keys, is_nullable: true },
                    keys => Layout::Dictionary { keys: keys.into(), is_nullable: false },
                }
            }
            Type::Variant(members) => {
                read_version(input, "Variant", &[VARIANT_BASIC])?;
                Layout::Variant(read_layouts(members, input)?)
            }
            Type::Dynamic { .. } => Layout::Dynamic(read_dynamic(input)?),
            Type::Json(json) => read_json(json, input)?,
        })
    })
}

fn read_layouts<'a, 't>(
    types: impl IntoIterator<Item = &'t Type>,
    input: &mut Input<'a>,
) -> Result<Vec<Layout<'a>>> {
    types.into_iter().map(|ty| read_layout(ty, input)).collect()
}

fn read_version(input: &mut Input<'_>, family: &str, known: &[u64]) -> Result<u64> {
    let (start, version) = (input.offset(), input.u64()?);
    if known.contains(&version) {
        return Ok(version);
    }
    Err(input.corrupt(format_args!("{family} has the unknown version {version}")).at(start))
}

fn read_dynamic<'a>(input: &mut Input<'a>) -> Result<DynamicLayout<'a>> {
    let version = read_version(input, "Dynamic", &[DYNAMIC_V1, DYNAMIC_V2, FLATTENED])?;
    if version == DYNAMIC_V1 {
        let _max_types = input.varint()?;
    }
    let mut named = input.list(read_type_name)?;
    let mut shared = None;
    if version != FLATTENED {
        if named.len() >= VARIANT_NULL.into() {
            return Err(input.corrupt("a Dynamic column lists more than 254 types"));
        }
        // The data is that of a Variant, whose members are numbered in the order of their names.
        sort::sort_by_key(&mut named, |member| member.0);
        shared = Some(named.partition_point(|member| member.0 < "SharedVariant"));
        read_version(input, "Variant", &[VARIANT_BASIC])?;
    }
    let types: Vec<Type> = named.into_iter().map(|member| member.1).collect();
    Ok(DynamicLayout {
        members: read_layouts(&types, input)?,
        types,
        shared,
        has_shared_offsets: false,
    })
}

fn read_json<'a>(json: &JsonType, input: &mut Input<'a>) -> Result<Layout<'a>> {
    let version = read_version(input, "JSON", &[JSON_V1, JSON_AS_TEXT, JSON_V2, FLATTENED])?;
    if version == JSON_AS_TEXT {
        return Ok(Layout::String);
    }
    if version == JSON_V1 {
        let _max_paths = input.varint()?;
    }
    let names = input.list(Input::string)?;
    let typed = read_layouts(json.typed_paths.iter().map(|path| &path.1), input)?;
    let paths = names.into_iter().map(|name| Ok((name, read_dynamic(input)?)));
    Ok(Layout::Json {
        typed,
        paths: paths.collect::<Result<_>>()?,
        has_shared: version != FLATTENED,
    })
}
