//! One Arrow value into the stored bytes of a scalar.

use tightwire::Result;
use tightwire::clickhouse::rows::{Scalar, misfit};

use super::source::{Meaning, Source};
use super::zones::Zones;
use crate::checked::{Cell, float};

const SECONDS_PER_DAY: i64 = 86_400;

#[inline]
pub(super) fn push(
    scalar: &Scalar,
    source: &Source,
    cell: Cell,
    zones: &mut Zones,
    out: &mut Vec<u8>,
) -> Result<()> {
    let mut to_utc = |wall_clock| zones.unix_seconds(scalar.zone(), wall_clock);
    let (layout, bytes) = match (cell, &source.meaning) {
        (Cell::Boolean(value), _) => return scalar.push_bool(value, out),
        (Cell::Bytes(bytes), Meaning::Text) if *scalar != Scalar::String => {
            let text =
                str::from_utf8(bytes).map_err(|_| misfit("text that is not UTF-8", scalar))?;
            return scalar.push_text(text, &mut to_utc, out);
        }
        (Cell::Bytes(bytes), _) | (Cell::Fixed(_, bytes), Meaning::Bytes) => {
            return scalar.push_bytes(bytes, out);
        }
        (Cell::Fixed(layout, bytes), _) => (layout, bytes),
        _ => return Err(source.refused_by(scalar)),
    };
    let ticks = || layout.integer(bytes).as_i128() as i64;
    let has_time_of_day = matches!(scalar, Scalar::DateTime { .. } | Scalar::DateTime64 { .. });
    match source.meaning {
        Meaning::Int { .. } => scalar.push_int(layout.integer(bytes).as_i128(), out),
        // The shortest text of a single is not that of the double with the same value.
        Meaning::Float { is_double: false } if matches!(scalar, Scalar::Decimal { .. }) => {
            scalar.push_text(&(float(bytes) as f32).to_string(), &mut to_utc, out)
        }
        Meaning::Float { .. } => scalar.push_float(float(bytes), out),
        Meaning::Decimal { scale, .. } if is_number(scalar) => {
            let digits = layout.integer(bytes);
            let is_alike =
                matches!(*scalar, Scalar::Decimal { scale: own, .. } if own as i8 == scale);
            let fits = |it: i128| scalar.range().is_some_and(|range| range.contains(&it));
            match scalar.width() {
                Some(width) if is_alike && digits.to_i128().is_some_and(fits) => {
                    out.extend_from_slice(&digits.to_le_bytes()[..width]);
                    Ok(())
                }
                _ => scalar.push_text(&format!("{digits}e{}", -i16::from(scale)), &mut to_utc, out),
            }
        }
        Meaning::Uuid if *scalar == Scalar::String => {
            let mut stored = Vec::new();
            Scalar::Uuid.push_bytes(bytes, &mut stored)?;
            scalar.push_bytes(Scalar::Uuid.text(&stored).as_bytes(), out)
        }
        Meaning::Uuid if matches!(scalar, Scalar::Uuid | Scalar::FixedString(16)) => {
            scalar.push_bytes(bytes, out)
        }
        Meaning::Date { ticks_per_day } if ticks() % ticks_per_day == 0 => match ticks()
            / ticks_per_day
        {
            days if has_time_of_day => scalar.push_instant(to_utc(days * SECONDS_PER_DAY)?, 0, out),
            days => scalar.push_days(days, out),
        },
        Meaning::Instant { scale, is_naive } => {
            let (ticks, per_second) = (ticks(), 10_i64.pow(scale.into()));
            let seconds = ticks.div_euclid(per_second);
            let seconds = if is_naive && has_time_of_day { to_utc(seconds)? } else { seconds };
            scalar.push_instant(
                seconds,
                ticks.rem_euclid(per_second) as u32 * nanos_per_tick(scale),
                out,
            )
        }
        Meaning::Duration { scale } => {
            scalar.push_duration(i128::from(ticks()) * i128::from(nanos_per_tick(scale)), out)
        }
        _ => Err(source.refused_by(scalar)),
    }
}

fn nanos_per_tick(scale: u8) -> u32 {
    10_u32.pow(9 - u32::from(scale))
}

fn is_number(scalar: &Scalar) -> bool {
    use Scalar::{BFloat16, Decimal, Float32, Float64, Int};
    matches!(scalar, Int { .. } | Decimal { .. } | BFloat16 | Float32 | Float64)
}
