//! `tightwire inspect`.

mod args;
mod examine;
mod progress;
mod repair;
mod text;

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use serde::Serialize;
use tightwire::inspect::{Inspection, Report};

pub use self::args::Args;
use self::progress::Progress;
use crate::failure::{Failure, Result};
use crate::input::Input;
use crate::output::Output;
use crate::terminal;

pub fn run(args: Args) -> Result {
    match args.paths.as_slice() {
        [] => run_on_file(None, &args),
        [path] if !path.is_dir() => run_on_file(Some(path), &args),
        [folder] => run_on_part(folder, &args),
        paths => run_on_several(paths, &args),
    }
}

fn run_on_file(path: Option<&Path>, args: &Args) -> Result {
    let mut input = examine::open(path)?;
    let mut output = Output::create(args.output.as_deref(), &mut input)?;
    let mut inspection = examine::file(input, path, args, &Progress::new(1))?;
    let &Args { json, extract, value, row, .. } = args;
    if let Some(value) = value {
        inspection.select(value)?;
    }
    if args.repair {
        return repair::file(&inspection, output);
    }
    let mut report = inspection.report(if extract { 0 } else { args.options().max_nodes });
    let bad_row = report.rows.as_ref().and_then(|rows| rows.bad.as_ref()).map(|bad| bad.row);
    if let Some(bad_row) = bad_row.filter(|_| row.is_none() && !json && !extract) {
        // The rows just before a bad one often show what went wrong.
        report.rows = inspection.rows_from(bad_row.saturating_sub(3).max(1))?;
    }

    if extract {
        if let (None, count @ 2..) = (value, report.values.len()) {
            terminal::note(&format!(
                "Writing value {} of {count}. Choose with --value N.",
                report.value
            ));
        }
        write_content(&inspection, &report, output)?;
        // A value that was asked for by number is judged on its own.
        return outcome(value.map_or(report.ok, |number| report.values[number - 1].ok));
    }
    print(&report, json, &mut output)?;
    output.commit()?;
    outcome(report.ok)
}

fn run_on_part(folder: &Path, args: &Args) -> Result {
    let Args { extract, value, structure, row, spelling, .. } = args;
    if *extract || value.is_some() || structure.is_some() || row.is_some() || spelling.is_some() {
        let flags = "--extract, --value, --structure, --row and --spelling";
        return Err(Failure::UsageOrIo(format!("{flags} take a file, not a part's folder")));
    }
    if let Some(out) = args.output.as_deref().filter(|_| args.repair) {
        refuse_inputs(args)?;
        return repair::part(folder, out, args);
    }
    let mut output = create_output(args)?;
    let report = examine::part(folder, args, &Progress::new(1))?;
    print(&report, args.json, &mut output)?;
    output.commit()?;
    outcome(report.ok)
}

/// One line of `--json` for several inputs.
#[derive(Serialize)]
struct Line<'a> {
    path: &'a str,
    report: Option<&'a Report>,
    error: Option<&'a str>,
}

fn run_on_several(paths: &[PathBuf], args: &Args) -> Result {
    if args.extract || args.repair || args.value.is_some() {
        return Err(Failure::UsageOrIo(
            "--extract, --repair and --value take one input".to_owned(),
        ));
    }
    let (mut output, progress) = (create_output(args)?, Progress::new(paths.len()));
    let (mut faulty, mut unread) = (0, 0);
    for path in paths {
        let examined = match examine::file_or_part(path, args, &progress) {
            Ok(report) => Ok(report),
            Err(Failure::BadData(why) | Failure::UsageOrIo(why)) => Err(why),
            Err(Failure::ClosedPipe) => break,
        };
        faulty += usize::from(examined.as_ref().is_ok_and(|report| !report.ok));
        unread += usize::from(examined.is_err());
        let (path, examined) =
            (&*path.to_string_lossy(), examined.as_ref().map_err(String::as_str));
        let line = match args.json {
            true => inert_json(&Line { path, report: examined.ok(), error: examined.err() }),
            false => terminal::escape(text::line(path, examined).as_bytes()),
        };
        progress.finish_input(|| output.write_all(line.as_bytes()))?;
    }
    output.commit()?;
    match (faulty, unread, paths.len()) {
        (0, 0, _) => Ok(()),
        (_, 0, all) => Err(Failure::BadData(format!("errors in {faulty} of {all} inputs"))),
        (_, _, all) => Err(Failure::UsageOrIo(format!(
            "{unread} of {all} inputs could not be read; errors in {faulty} of the others"
        ))),
    }
}

/// The output of a run that opens its inputs later.
fn create_output(args: &Args) -> Result<Output> {
    refuse_inputs(args)?;
    Ok(Output::create(args.output.as_deref(), &mut Input::open(None)?)?)
}

/// Fails if OUT is one of the inputs, or lies in one of their folders.
fn refuse_inputs(args: &Args) -> Result {
    let Some(out) = args.output.as_deref().filter(|&out| out != Path::new("-")) else {
        return Ok(());
    };
    let resolved = path::absolute(out)?.ancestors().find_map(|it| it.canonicalize().ok());
    let holds_out = |input: &PathBuf| {
        input
            .canonicalize()
            .is_ok_and(|input| resolved.as_ref().is_some_and(|it| it.starts_with(input)))
    };
    if args.paths.iter().any(holds_out) {
        let out = out.display();
        return Err(Failure::UsageOrIo(format!(
            "cannot write {out}: it is an input, or inside one"
        )));
    }
    Ok(())
}

fn print(report: &Report, json: bool, output: &mut Output) -> io::Result<()> {
    let text =
        if json { inert_json(report) } else { terminal::escape(text::render(report).as_bytes()) };
    output.write_all(text.as_bytes())
}

fn write_content(inspection: &Inspection<'_>, report: &Report, mut output: Output) -> Result {
    report.findings.iter().for_each(|finding| terminal::note(&finding.to_string()));
    let Some(content) = &report.content else {
        if report.size == 0 && report.ok {
            return Ok(output.commit().map(drop)?);
        }
        return Err(Failure::BadData("there is no content that can be decoded".to_owned()));
    };
    content.holes.iter().for_each(|hole| terminal::note(&hole.message));
    let (mut cursor, mut batch) = (Some(0), Vec::new());
    while let Some(from) = cursor {
        batch.clear();
        cursor = inspection.read_content(from, &mut batch)?;
        output.write_all(&batch)?;
    }
    output.commit()?;
    if !content.complete {
        return Err(Failure::BadData(format!("only {} bytes could be decoded", content.size)));
    }
    Ok(())
}

/// JSON lets some characters through that steer a terminal, and a pipe may well end in one.
fn inert_json(value: &impl Serialize) -> String {
    let mut json = String::new();
    for character in serde_json::to_string(value).expect("a report has only string keys").chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => json.push(character),
        }
    }
    json + "\n"
}

fn outcome(is_ok: bool) -> Result {
    if is_ok { Ok(()) } else { Err(Failure::BadData("the input has errors".to_owned())) }
}
