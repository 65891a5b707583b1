//! The audit's answer for each mode: what it saves, and what it breaks.

use alloc::format;
use alloc::string::{String, ToString};

use serde::{Serialize, Serializer};

use super::by_mode::{ByMode, MODES, Total};
use super::starts::FailingStarts;
use crate::vtp::Mode;

/// What one mode saves and breaks in the whole topic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The figures below and the saving, as a sentence.
    pub summary: String,
    /// Whether a reader from the start succeeds in every partition, and so does every start that
    /// works as written. It is false if no record could be read, since then nothing was checked.
    pub is_safe: bool,
    /// How many start offsets there are from which a fresh reader fails.
    pub failing_starts: u64,
    /// How many of those work as written.
    pub newly_failing_starts: u64,
    /// The `vtp` headers' share of all record bytes, or `None` if a header's size is unknown.
    pub header_share: Option<Share>,
}

/// A part of a whole. In JSON it is a number from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    /// The part's size.
    pub part: u64,
    /// The size of the whole, which includes the part.
    pub whole: u64,
}

impl Share {
    /// The share from 0 to 1. It is 0 if the whole is empty.
    pub fn fraction(self) -> f64 {
        self.part as f64 / self.whole.max(1) as f64
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.fraction())
    }
}

/// The size of the audited topic.
pub(super) struct Extent {
    pub partitions: u64,
    pub starts: u64,
    pub record_bytes: u64,
    pub has_readable_records: bool,
}

pub(super) fn for_each_mode(
    totals: &ByMode<Total>,
    starts: &[FailingStarts; MODES.len()],
    extent: &Extent,
) -> ByMode<Verdict> {
    let other_bytes = extent.record_bytes - totals.as_written.header_bytes;
    let [as_written, sos_and_hb, sos_only, none] = core::array::from_fn(|index| {
        let (mode, total, starts) = (MODES[index], totals.named()[index].1, starts[index]);
        let share = Share { part: total.header_bytes, whole: total.header_bytes + other_bytes };
        let summary = if extent.has_readable_records {
            format!("{}. {}.", cost(mode, total, share), failures(total, starts, extent))
        } else {
            format!(
                "{}: there is no Venice record to judge.",
                mode.map_or("As written", Mode::as_str)
            )
        };
        Verdict {
            summary,
            is_safe: extent.has_readable_records
                && total.failing_partitions == 0
                && starts.new == 0,
            failing_starts: starts.all,
            newly_failing_starts: starts.new,
            header_share: (total.unsized_headers == 0).then_some(share),
        }
    });
    ByMode { as_written, sos_and_hb, sos_only, none }
}

fn cost(mode: Option<Mode>, total: &Total, share: Share) -> String {
    let share = format!("{:.1}% of all record bytes", 100.0 * share.fraction());
    let Some(mode) = mode else {
        return format!(
            "As written, the headers take {}, {share}",
            counted(total.header_bytes, "byte")
        );
    };
    let change = counted(total.saved_bytes.unsigned_abs(), "byte");
    match total.saved_bytes {
        _ if total.unsized_headers > 0 => {
            let headers = counted(total.unsized_headers, "header");
            format!("{mode} adds {headers} of unknown size")
        }
        0 => format!("{mode} saves nothing, and leaves the headers at {share}"),
        1.. => format!("{mode} saves {change}, and leaves the headers at {share}"),
        _ => format!("{mode} adds {change}, and brings the headers to {share}"),
    }
}

fn failures(total: &Total, starts: FailingStarts, extent: &Extent) -> String {
    if starts.all == 0 {
        return "A fresh reader succeeds from every start offset".into();
    }
    let new = match starts.new {
        0 => String::new(),
        count => format!(" ({} that worked as written)", with_commas(count)),
    };
    format!(
        "A fresh reader fails from {} of {}{new}, and from the beginning in {} of {}",
        with_commas(starts.all),
        counted(extent.starts, "start offset"),
        with_commas(total.failing_partitions),
        counted(extent.partitions, "partition"),
    )
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", with_commas(count), if count == 1 { "" } else { "s" })
}

fn with_commas(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}
