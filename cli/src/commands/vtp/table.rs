//! An audit's report, for a person.

use std::io::{self, Write};

use indicatif::HumanCount;
use tightwire::vtp::{Outcome, PartitionReport, Problem, Report, Tally};

/// How many ranges or problems stand in one place. The JSON has the rest.
const SHOWN: usize = 5;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (_, verdict) in report.verdicts.named() {
        writeln!(out, "{}", verdict.summary)?;
    }
    writeln!(out, "\n{}", summary(report))?;
    if !report.partitions.is_empty() {
        write_totals(report, out)?;
        write_partitions(report, out)?;
    }
    for (name, tally, _) in report.problems.named() {
        if tally.count > 0 {
            writeln!(out, "{}", problems(name, tally))?;
        }
    }
    writeln!(out, "Assumptions:")?;
    report.assumptions.iter().try_for_each(|assumption| writeln!(out, "  {assumption}"))
}

fn summary(report: &Report) -> String {
    let records = counted(report.records, "record");
    let partitions = counted(report.partitions.len() as u64, "partition");
    let mut text =
        format!("{records} in {partitions}, for a reader of version {}\n", report.reader_version);
    for seen in &report.versions {
        let schema = match seen.schema_bytes {
            Some(len) => format!("a schema of {}", counted(len, "byte")),
            None => "no schema in any header".to_owned(),
        };
        let records = counted(seen.records, "record");
        text += &format!("  version {}: {records}, {schema}\n", seen.version);
    }
    text
}

fn write_totals(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let figures = report.totals.named().into_iter().zip(report.verdicts.named());
    let rows = figures.map(|((mode, total), (_, verdict))| {
        let mut row = vec![mode.to_owned()];
        row.extend(costs(
            total.headers,
            total.header_bytes,
            total.saved_bytes,
            total.unsized_headers,
        ));
        let share = verdict.header_share.map(|share| format!("{:.1}%", 100.0 * share.fraction()));
        row.push(share.unwrap_or("?".to_owned()));
        row.extend(
            [verdict.failing_starts, total.failing_partitions]
                .map(|count| HumanCount(count).to_string()),
        );
        row
    });
    let titles = [
        "MODE",
        ">HEADERS",
        ">BYTES",
        ">SAVED",
        ">SHARE",
        ">FAILING STARTS",
        ">FAILING PARTITIONS",
    ];
    write_columns(&titles, rows, out)?;
    if report.totals.sos_and_hb.unsized_headers > 0 {
        writeln!(
            out,
            "? leaves out the headers of a version whose schema the dump does not show."
        )?;
    }
    writeln!(out)
}

fn write_partitions(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let titles =
        ["PARTITION", "MODE", ">HEADERS", ">BYTES", ">SAVED", ">FIRST FAILURE", "FAILING STARTS"];
    write_columns(&titles, report.partitions.iter().flat_map(partition_rows), out)?;
    writeln!(out)
}

fn partition_rows(partition: &PartitionReport) -> [Vec<String>; 4] {
    let name = format!("{}[{}]", partition.topic.escape_debug(), partition.partition);
    partition.modes.named().map(|(mode, outcome)| {
        let Outcome { headers, header_bytes, saved_bytes, unsized_headers, .. } = *outcome;
        let mut row = vec![name.clone(), mode.to_owned()];
        row.extend(costs(headers, header_bytes, saved_bytes, unsized_headers));
        row.push(outcome.first_failure.map_or("-".to_owned(), |offset| offset.to_string()));
        row.push(failing_starts(outcome));
        row
    })
}

fn costs(headers: u64, bytes: u64, saved: i64, unsized_headers: u64) -> [String; 3] {
    let doubt = if unsized_headers > 0 { "?" } else { "" };
    let sign = if saved < 0 { "-" } else { "" };
    [
        HumanCount(headers).to_string(),
        format!("{}{doubt}", HumanCount(bytes)),
        format!("{sign}{}{doubt}", HumanCount(saved.unsigned_abs())),
    ]
}

fn failing_starts(outcome: &Outcome) -> String {
    let ranges = &outcome.failing_starts;
    let Some((_, end)) = ranges.last() else { return "-".to_owned() };
    let exact = &ranges[..ranges.len() - usize::from(outcome.last_range_is_merged)];
    let range = |&(first, last): &(i64, i64)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let mut parts: Vec<_> = exact.iter().take(SHOWN).map(range).collect();
    if let Some((next, _)) = ranges.get(parts.len()) {
        parts.push(format!("more in {next}-{end}"));
    }
    parts.join(", ")
}

fn problems(kind: &str, tally: &Tally) -> String {
    let title = kind[..1].to_uppercase() + &kind[1..].replace('_', " ");
    let mut text = format!("{title}: {}\n", HumanCount(tally.count));
    let shown = &tally.listed[..tally.listed.len().min(SHOWN)];
    for problem in shown {
        text += &format!("  {}: {}\n", place(problem), problem.message);
    }
    match tally.count - shown.len() as u64 {
        0 => text,
        rest => format!("{text}  and {} more: see --json\n", HumanCount(rest)),
    }
}

fn place(problem: &Problem) -> String {
    let line = problem.line.unwrap_or_default();
    match (&problem.topic, problem.partition, problem.offset) {
        (Some(topic), Some(partition), Some(offset)) => {
            format!("{}[{partition}] offset {offset}, line {line}", topic.escape_debug())
        }
        _ => format!("line {line}"),
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// Aligns `rows` under `titles`. A title that starts with `>` is that of a right-aligned column.
///
/// The rows are made twice, to measure and to write, so that they are never all in memory.
fn write_columns(
    titles: &[&str],
    rows: impl Iterator<Item = Vec<String>> + Clone,
    out: &mut dyn Write,
) -> io::Result<()> {
    let heading: Vec<_> = titles.iter().map(|title| title.replace('>', "")).collect();
    let mut rows = [heading].into_iter().chain(rows);
    let mut widths = vec![0; titles.len()];
    for row in rows.clone() {
        for (width, cell) in widths.iter_mut().zip(&row) {
            *width = cell.chars().count().max(*width);
        }
    }
    rows.try_for_each(|row| {
        let cells = row.iter().zip(&widths).zip(titles).map(|((cell, &width), title)| {
            if title.starts_with('>') {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())
    })
}
