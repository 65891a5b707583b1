//! Naive times into Unix time.

use std::collections::HashMap;

use tightwire::Result;

const SECONDS_PER_HOUR: i64 = 3600;
/// More than ten years of them.
const MAX_KNOWN_HOURS: usize = 100_000;

type Lookup = Box<dyn FnMut(&str, i64) -> Result<i64> + Send>;

/// Asks the host about time zones, but not once for every value.
pub struct Zones {
    default: String,
    lookup: Lookup,
    /// For each zone and hour on its wall clock, the offset that holds for all of that hour.
    offsets: Vec<(String, HashMap<i64, Option<i64>>)>,
}

impl Zones {
    /// `lookup` turns seconds since 1970 on a zone's wall clock into Unix seconds. `default` is the
    /// zone of a column that names none.
    pub fn new(
        default: String,
        lookup: impl FnMut(&str, i64) -> Result<i64> + Send + 'static,
    ) -> Self {
        Self { default, lookup: Box::new(lookup), offsets: Vec::new() }
    }

    pub(super) fn is_utc(&self, zone: Option<&str>) -> bool {
        matches!(zone.unwrap_or(&self.default), "UTC" | "Etc/UTC")
    }

    pub(super) fn unix_seconds(&mut self, zone: Option<&str>, wall_clock: i64) -> Result<i64> {
        // A time that is too large to shift is out of every type's range as it is.
        if self.is_utc(zone) || wall_clock.checked_mul(2).is_none() {
            return Ok(wall_clock);
        }
        let zone = zone.unwrap_or(&self.default);
        let at = self.offsets.iter().position(|known| known.0 == zone).unwrap_or_else(|| {
            self.offsets.push((zone.into(), HashMap::new()));
            self.offsets.len() - 1
        });
        let (hours, start) =
            (&mut self.offsets[at].1, wall_clock - wall_clock.rem_euclid(SECONDS_PER_HOUR));
        if !hours.contains_key(&start) {
            let mut offset = |seconds| (self.lookup)(zone, seconds).map(|unix| seconds - unix);
            let (first, last) = (offset(start)?, offset(start + SECONDS_PER_HOUR - 1)?);
            if hours.len() == MAX_KNOWN_HOURS {
                hours.clear();
            }
            hours.insert(start, (first == last).then_some(first));
        }
        hours[&start]
            .map_or_else(|| (self.lookup)(zone, wall_clock), |offset| Ok(wall_clock - offset))
    }
}
