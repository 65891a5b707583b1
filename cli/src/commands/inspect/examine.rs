//! Hands one file or one part to the inspector.

use std::path::Path;

use tightwire::inspect::{
    FileOptions, Inspection, Interface, MAX_INPUT, Report, RowOptions, inspect_part,
};

use super::args::Args;
use super::progress::Progress;
use crate::failure::{Result, while_doing};
use crate::input::Input;

/// Opens a file that is short enough to inspect, or standard input.
pub fn open(path: Option<&Path>) -> Result<Input> {
    if let Some(metadata) = path.and_then(|path| path.metadata().ok()) {
        Inspection::check_len(metadata.len())?;
    }
    Ok(Input::open(path)?)
}

pub fn file(
    input: Input,
    path: Option<&Path>,
    args: &Args,
    progress: &Progress,
) -> Result<Inspection<'static>> {
    let bytes = input.read_all(MAX_INPUT as u64)?;
    // A column file is known by the name of its folder, which a relative path may leave out.
    let path = path.and_then(|path| path.canonicalize().ok());
    let name = path.as_deref().map(Path::to_string_lossy);
    let on_search = |search| progress.show_search(search);
    let file =
        FileOptions { name: name.as_deref(), on_progress: Some(&on_search), ..file_options(args) };
    let rows = RowOptions { structure: args.structure.as_deref(), row: args.row };
    Ok(Inspection::with_file(bytes.into(), &args.options(), &rows, &file)?)
}

pub fn part(folder: &Path, args: &Args, progress: &Progress) -> Result<Report> {
    let on_search = |search| progress.show_search(search);
    let file = FileOptions { on_progress: Some(&on_search), ..file_options(args) };
    let report =
        inspect_part(folder, &args.options(), &file, &|done, all| progress.show_bytes(done, all));
    Ok(report.map_err(|error| while_doing("list", &folder.display().to_string(), error))?)
}

pub fn file_or_part(path: &Path, args: &Args, progress: &Progress) -> Result<Report> {
    if path.is_dir() {
        return part(path, args, progress);
    }
    let mut input = open(Some(path))?;
    input.hide_progress();
    Ok(file(input, Some(path), args, progress)?.report(args.options().max_nodes))
}

fn file_options<'a>(args: &Args) -> FileOptions<'a> {
    FileOptions {
        deep: args.deep || args.repair,
        interface: Interface::Command,
        ..FileOptions::default()
    }
}
