//! A default value, on its way from the host language to the operator.

use arrow_schema::DataType;

use super::packed;
use super::types::members;
use crate::checked::fixed_width;

/// One value of any type that the lag supports.
pub enum Literal {
    /// NULL.
    Null,
    /// The bytes of a string or of a fixed-width value, or one byte for a boolean.
    Bytes(Vec<u8>),
    /// The items of a list, the entries of a Map or the members of a struct.
    Members(Vec<Literal>),
}

impl Literal {
    /// The value in the form that [`tightwire::lag::Value::default`] takes.
    ///
    /// # Errors
    ///
    /// Says why the value does not fit `data_type`. Every length is checked here, so the host need
    /// not be trusted with any.
    pub fn pack(&self, data_type: &DataType) -> Result<Option<Vec<u8>>, String> {
        let mut out = Vec::new();
        match self {
            Self::Null => Ok(None),
            _ => self.write(data_type, &mut out).map(|()| Some(out)),
        }
    }

    fn write(&self, data_type: &DataType, out: &mut Vec<u8>) -> Result<(), String> {
        let require_len = |found: usize| {
            let expected = match data_type {
                DataType::Boolean => Some(1),
                DataType::Struct(fields) => Some(fields.len()),
                DataType::FixedSizeList(_, size) => Some(*size as usize),
                _ => fixed_width(data_type),
            };
            match expected.filter(|&expected| expected != found) {
                Some(expected) => Err(format!("its length is {found}, not {expected}")),
                None => Ok(()),
            }
        };
        match self {
            Self::Bytes(bytes) if !data_type.is_nested() => {
                require_len(bytes.len())?;
                out.extend_from_slice(bytes);
            }
            Self::Members(values) if data_type.is_nested() => {
                require_len(values.len())?;
                for (value, field) in values.iter().zip(members(data_type).iter().cycle()) {
                    match value {
                        Self::Null if field.is_nullable() => packed::write_null(out),
                        Self::Null => return Err(format!("{:?} cannot be None", field.name())),
                        _ => {
                            let has_fixed_width = fixed_width(field.data_type()).is_some();
                            let write = |out: &mut _| value.write(field.data_type(), out);
                            packed::write_member(has_fixed_width, out, write)?;
                        }
                    }
                }
            }
            _ => return Err("it is of another type".into()),
        }
        Ok(())
    }
}
