//! An audit's report as the `Report` of js/src/vtp/report.ts.

use alloc::vec::Vec;

use tightwire::vtp::{ByMode, Outcome, PartitionReport, Problem, Report, Share, Total, Verdict};

use crate::value::camel_case;
use crate::{Value, record};

const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;

pub fn to_value(report: Report) -> Value<'static> {
    let versions = report.versions.iter().map(|seen| {
        record! {
            "version": seen.version,
            "records": exact(seen.records),
            "schemaBytes": seen.schema_bytes.map(exact),
        }
    });
    let problems = report.problems.named().map(|(kind, tally, _)| {
        let listed = tally.listed.iter().map(problem).collect::<Value>();
        (camel_case(kind).into(), record! { "count": exact(tally.count), "listed": listed })
    });
    record! {
        "readerVersion": report.reader_version,
        "records": exact(report.records),
        "recordBytes": exact(report.record_bytes),
        "starts": exact(report.starts),
        "verdicts": by_mode(&report.verdicts, verdict),
        "versions": versions.collect::<Value>(),
        "totals": by_mode(&report.totals, total),
        "partitions": report.partitions.into_iter().map(partition).collect::<Value>(),
        "problems": Value::Record(Vec::from(problems)),
        "assumptions": report.assumptions.iter().copied().collect::<Value>(),
    }
}

fn by_mode<T>(figures: &ByMode<T>, convert: fn(&T) -> Value<'static>) -> Value<'static> {
    Value::Record(figures.named().map(|(mode, figure)| (mode.into(), convert(figure))).into())
}

fn verdict(verdict: &Verdict) -> Value<'static> {
    record! {
        "summary": verdict.summary.clone(),
        "isSafe": verdict.is_safe,
        "failingStarts": exact(verdict.failing_starts),
        "newlyFailingStarts": exact(verdict.newly_failing_starts),
        "headerShare": verdict.header_share.map(Share::fraction),
    }
}

fn total(total: &Total) -> Value<'static> {
    record! {
        "headers": exact(total.headers),
        "headerBytes": exact(total.header_bytes),
        "savedBytes": exact(total.saved_bytes),
        "unsizedHeaders": exact(total.unsized_headers),
        "failingPartitions": exact(total.failing_partitions),
    }
}

fn partition(partition: PartitionReport) -> Value<'static> {
    record! {
        "topic": partition.topic,
        "partition": partition.partition,
        "records": exact(partition.records),
        "firstOffset": exact(partition.first_offset),
        "lastOffset": exact(partition.last_offset),
        "modes": by_mode(&partition.modes, outcome),
    }
}

fn outcome(outcome: &Outcome) -> Value<'static> {
    let range = |&(first, last): &(i64, i64)| Value::List(vec![exact(first), exact(last)]);
    record! {
        "headers": exact(outcome.headers),
        "headerBytes": exact(outcome.header_bytes),
        "savedBytes": exact(outcome.saved_bytes),
        "unsizedHeaders": exact(outcome.unsized_headers),
        "firstFailure": outcome.first_failure.map(exact),
        "failingStarts": outcome.failing_starts.iter().map(range).collect::<Value>(),
        "lastRangeIsMerged": outcome.last_range_is_merged,
    }
}

fn problem(problem: &Problem) -> Value<'static> {
    record! {
        "topic": problem.topic.clone(),
        "partition": problem.partition,
        "offset": problem.offset.map(exact),
        "line": problem.line.map(exact),
        "message": problem.message.clone(),
    }
}

/// A `number`, or a `bigint` where a number would be rounded.
fn exact(integer: impl Into<i128>) -> Value<'static> {
    match integer.into() {
        large if large.abs() > MAX_SAFE_INTEGER => Value::BigInt(large),
        safe => Value::Number(safe as f64),
    }
}
