//! The report as a person reads it in a terminal. The caller escapes control characters.

use tightwire::inspect::{Content, Finding, Node, Report, Severity, Unexamined};
use tightwire::vtp;

const PREVIEW_LINES: usize = 10;
const PREVIEW_WIDTH: usize = 96;

pub fn render(report: &Report) -> String {
    let mut sections = vec![values(report), vec![report.verdict.clone()]];
    sections.extend(report.findings.iter().map(finding));
    let Report { spelling, size, evidence, .. } = report;
    sections.push(vec![format!("Read as {spelling}, {size} bytes. {evidence}")]);
    sections.extend(report.unexamined.iter().map(|Unexamined { size, line, .. }| {
        vec![format!("Not examined: {size} bytes of other text, from line {line} on.")]
    }));
    sections.push(tree(report));
    sections.extend(report.audit.iter().map(audit));
    sections.extend(report.content.iter().map(content));
    sections.retain(|lines| !lines.is_empty());
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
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

fn content(Content { size, complete, encoding, preview, holes, .. }: &Content) -> Vec<String> {
    let extent = if *complete { "" } else { " of a larger whole" };
    let mut lines = vec![format!("Content, {size} bytes{extent}, as {encoding}:")];
    lines.extend(holes.iter().map(|hole| format!("! {}", hole.message)));
    let mut rows = preview.lines().flat_map(|line| {
        let characters: Vec<char> = line.chars().collect();
        characters.chunks(PREVIEW_WIDTH).map(String::from_iter).collect::<Vec<_>>()
    });
    lines.extend(rows.by_ref().take(PREVIEW_LINES).map(|row| format!("  {row}")));
    if rows.next().is_some() {
        lines.push("... --extract writes all of it".to_owned());
    }
    lines
}
