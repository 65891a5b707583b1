//! The report as a person reads it in a terminal. The caller escapes control characters.

use tightwire::inspect::{
    Capture, Content, Finding, Loss, Node, PartReport, Report, Rows, Severity, Unexamined,
};
use tightwire::vtp;

const PREVIEW_LINES: usize = 10;
const PREVIEW_WIDTH: usize = 96;

pub fn render(report: &Report) -> String {
    let mut sections = vec![values(report), vec![report.verdict.clone()]];
    sections.extend(report.findings.iter().map(finding));
    let Report { spelling, size, evidence, .. } = report;
    sections.push(match &report.part {
        Some(found) => part(found),
        None => vec![format!("Read as {spelling}, {size} bytes. {evidence}")],
    });
    sections.extend(report.unexamined.iter().map(|Unexamined { size, line, .. }| {
        vec![format!("Not examined: {size} bytes of other text, from line {line} on.")]
    }));
    sections.extend(report.capture.iter().map(capture));
    sections.push(tree(report));
    sections.extend(report.audit.iter().map(audit));
    sections.extend(report.content.iter().map(|found| content(found, report.rows.is_none())));
    sections.extend(report.rows.iter().map(rows));
    sections.retain(|lines| !lines.is_empty());
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// One of several inputs: its verdict, or why it could not be read.
pub fn line(path: &str, examined: Result<&Report, &str>) -> String {
    let (state, text) = match examined {
        Ok(report) if !report.ok => ("FAULTY", &*report.verdict),
        Ok(report) if report.findings.is_empty() => ("ok", &*report.verdict),
        Ok(report) => ("warning", &*report.verdict),
        Err(why) => ("UNREAD", why),
    };
    format!("{state:<7}  {path}: {text}").replace('\n', "\\n") + "\n"
}

fn part(PartReport { lost, intact, .. }: &PartReport) -> Vec<String> {
    let ranges = |ranges: &[[u64; 2]]| {
        let each = ranges.iter().map(|[start, end]| format!("{start} to {}", end - 1));
        if ranges.is_empty() { "none".to_owned() } else { each.collect::<Vec<_>>().join(", ") }
    };
    if lost.is_empty() {
        return Vec::new();
    }
    let mut lines = vec!["Lost rows, by _part_offset:".to_owned()];
    for Loss { column, files, rows, .. } in lost {
        let column = column.as_deref().unwrap_or("an unknown column");
        let rows = rows.as_deref().map_or("all".to_owned(), ranges);
        lines.push(format!("  {column} ({}): {rows}", files.join(", ")));
    }
    lines.extend(intact.iter().map(|rows| format!("Intact in every column: {}", ranges(rows))));
    lines
}

fn values(report: &Report) -> Vec<String> {
    let count = report.values.len();
    if count == 1 {
        return Vec::new();
    }
    let faulty = report.values.iter().filter(|value| !value.ok).count();
    let mut lines = vec![format!("The input holds {count} values, {faulty} of them faulty.")];
    for (number, value) in (1..).zip(&report.values) {
        let state = if value.ok { "ok" } else { "FAULTY" };
        lines.push(format!("{number:>4}  {state:<6}  {}", value.label));
        lines.push(format!("              {}", value.verdict));
    }
    lines.extend([
        String::new(),
        format!("Value {} (choose another with --value N):", report.value),
    ]);
    lines
}

fn finding(Finding { code, severity, offset, message, hint, .. }: &Finding) -> Vec<String> {
    let severity = if *severity == Severity::Error { "error" } else { "warning" };
    let place = offset.map(|offset| format!(" at byte {offset}")).unwrap_or_default();
    vec![
        format!("{severity} {}{place}", code.as_str()),
        format!("  {message}"),
        format!("  Fix: {hint}"),
    ]
}

fn tree(report: &Report) -> Vec<String> {
    fn add(nodes: &[Node], depth: usize, width: usize, lines: &mut Vec<String>) {
        for Node { label, value, range: [start, end], children, .. } in nodes {
            let indent = "  ".repeat(depth);
            lines.push(format!("{start:>width$}..{end:<width$}  {indent}{label}: {value}"));
            add(children, depth + 1, width, lines);
        }
    }
    let mut lines = Vec::new();
    let last = report.nodes.last().map_or(0, |node| node.range[1]);
    add(&report.nodes, 0, last.to_string().len(), &mut lines);
    if report.omitted > 0 {
        lines.push(format!("... and {} more: raise --max-nodes to list them", report.omitted));
    }
    lines
}

fn audit(audit: &vtp::Report) -> Vec<String> {
    let mut lines = vec![
        format!(
            "For a reader of version {} (see also `tightwire vtp audit`):",
            audit.reader_version
        ),
        "  mode          headers  header bytes  partitions it cannot read".to_owned(),
    ];
    for (mode, total) in audit.totals.named() {
        let vtp::Total { headers, header_bytes, failing_partitions, .. } = total;
        lines.push(format!(
            "  {mode:<10} {headers:>10}  {header_bytes:>12}  {failing_partitions:>25}"
        ));
    }
    lines
}

fn capture(Capture { kind, status, statement, .. }: &Capture) -> Vec<String> {
    let status = status.map(|status| format!(", status {status}")).unwrap_or_default();
    let mut lines = vec![format!("From an HTTP {kind}{status}.")];
    lines.extend(statement.iter().map(|statement| format!("  {statement}")));
    lines
}

fn content(found: &Content, with_preview: bool) -> Vec<String> {
    let Content { size, complete, encoding, preview, holes, .. } = found;
    let extent = if *complete { "" } else { " of a larger whole" };
    let form = if with_preview { format!(", as {encoding}:") } else { ".".to_owned() };
    let mut lines = vec![format!("Content, {size} bytes{extent}{form}")];
    lines.extend(holes.iter().map(|hole| format!("! {}", hole.message)));
    let rows = match *encoding {
        _ if !with_preview => Vec::new(),
        "hex" => hex_dump(preview),
        _ => preview.lines().flat_map(wrapped).take(PREVIEW_LINES + 1).collect(),
    };
    lines.extend(rows.iter().take(PREVIEW_LINES).map(|row| format!("  {row}")));
    if rows.len() > PREVIEW_LINES {
        lines.push("... --extract writes all of it".to_owned());
    }
    lines
}

fn wrapped(line: &str) -> Vec<String> {
    line.chars().collect::<Vec<_>>().chunks(PREVIEW_WIDTH).map(String::from_iter).collect()
}

/// Offsets, bytes and characters, as `hexdump -C` has them.
fn hex_dump(digits: &str) -> Vec<String> {
    let pairs: Vec<&str> = (0..digits.len() / 2).map(|at| &digits[2 * at..2 * at + 2]).collect();
    let character = |pair: &&str| match u8::from_str_radix(pair, 16) {
        Ok(byte @ b' '..=b'~') => char::from(byte),
        _ => '.',
    };
    let line = |(index, pairs): (usize, &[&str])| {
        let text: String = pairs.iter().map(character).collect();
        format!("{:08x}  {:<47}  |{text}|", index * 16, pairs.join(" "))
    };
    pairs.chunks(16).enumerate().map(line).collect()
}

fn rows(Rows { format, columns, count, first, preview, bad, .. }: &Rows) -> Vec<String> {
    const CELL_WIDTH: usize = 32;
    let line = |number: String, cells: Vec<&str>| -> Vec<String> {
        let short = |cell: &str| match cell.replace('\n', "\\n").replace('\t', "\\t") {
            text if text.chars().count() > CELL_WIDTH => {
                text.chars().take(CELL_WIDTH - 1).chain(['…']).collect()
            }
            text => text,
        };
        [number].into_iter().chain(cells.into_iter().map(short)).collect()
    };
    let mut table =
        vec![line("row".to_owned(), columns.iter().map(|column| &*column.name).collect())];
    if columns.iter().any(|column| column.type_name.is_some()) {
        table.push(line(
            String::new(),
            columns.iter().map(|it| it.type_name.as_deref().unwrap_or_default()).collect(),
        ));
    }
    for (number, cells) in (*first..=u64::MAX).zip(preview).take(PREVIEW_LINES) {
        let mark = if bad.as_ref().is_some_and(|bad| bad.row == number) { "!" } else { "" };
        table.push(line(format!("{number}{mark}"), cells.iter().map(String::as_str).collect()));
    }
    let width = |at: usize| {
        table.iter().filter_map(|cells| cells.get(at)).map(|cell| cell.chars().count()).max()
    };
    let widths: Vec<usize> = (0..=columns.len()).filter_map(width).collect();
    let mut lines = vec![format!("Rows, {count} as {format}:")];
    for cells in &table {
        let padded = cells.iter().zip(&widths).map(|(cell, width)| format!("  {cell:<width$}"));
        lines.push(padded.collect::<String>().trim_end().to_owned());
    }
    if count.saturating_sub(*first) >= PREVIEW_LINES as u64 {
        lines.push("... --row N shows others".to_owned());
    }
    lines
}
