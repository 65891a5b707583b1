//! `--repair`: writes a copy with its flipped bits mended. Inputs are only ever read.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::process;

use tightwire::inspect::{FileFlip, Inspection, Report, list_part};

use super::args::Args;
use super::examine;
use super::progress::Progress;
use crate::failure::{Failure, Result, while_doing};
use crate::output::Output;
use crate::terminal;

pub fn file(inspection: &Inspection<'_>, mut output: Output) -> Result {
    let repair = inspection.repair()?;
    repair.broken.iter().for_each(|finding| terminal::note(&finding.to_string()));
    terminal::note(&repair.message);
    match &repair.bytes {
        Some(bytes) => {
            output.write_all(bytes)?;
            output.commit()?;
            Ok(())
        }
        None if repair.broken.is_empty() => Ok(()),
        None => Err(not_written()),
    }
}

/// Makes the folder `out`, if a copy of the part passes the check once its bits are flipped back.
pub fn part(folder: &Path, out: &Path, args: &Args) -> Result {
    let name = out.display().to_string();
    if out.symlink_metadata().is_ok() || out == Path::new("-") {
        return Err(Failure::UsageOrIo(format!("cannot write {name}: a part needs a new folder")));
    }
    let report = examine::part(folder, args, &Progress::new(1))?;
    let flips = report.part.as_ref().map_or(&[][..], |part| &part.flips);
    if report.ok {
        terminal::note(&format!("{} There is nothing to mend.", report.verdict));
        return Ok(());
    } else if flips.is_empty() {
        return Err(still_broken(&report));
    }

    // The server leaves a folder alone whose name starts with `tmp_`.
    let draft = out.with_file_name(format!("tmp_tightwire_{}", process::id()));
    fs::create_dir(&draft).map_err(|error| while_doing("write", &name, error))?;
    let finish = || {
        copy_mended(folder, &draft, flips).map_err(|error| while_doing("write", &name, error))?;
        let mended = examine::part(&draft, args, &Progress::new(1))?;
        if !mended.ok {
            return Err(still_broken(&mended));
        }
        fs::rename(&draft, out).map_err(|error| while_doing("write", &name, error))?;
        for FileFlip { file, offset, bit, .. } in flips {
            terminal::note(&format!("Mended bit {bit} of byte {offset} in {file}."));
        }
        terminal::note(&format!("Wrote {name}. {}", mended.verdict));
        Ok(())
    };
    finish().inspect_err(|_| drop(fs::remove_dir_all(&draft)))
}

fn copy_mended(folder: &Path, draft: &Path, flips: &[FileFlip]) -> io::Result<()> {
    for (file, source) in list_part(folder)? {
        let target = draft.join(&file.path);
        fs::create_dir_all(target.with_file_name(""))?;
        let mut copy = File::create_new(target)?;
        // A named pipe has no size, and opening it would wait for a writer.
        if file.size > 0 {
            io::copy(&mut File::open(source)?.take(file.size), &mut copy)?;
        }
        for flip in flips.iter().filter(|flip| flip.file == file.path) {
            let mut byte = [0];
            copy.seek(SeekFrom::Start(flip.offset))?;
            copy.read_exact(&mut byte)?;
            copy.seek(SeekFrom::Start(flip.offset))?;
            copy.write_all(&[byte[0] ^ 1 << flip.bit])?;
        }
        copy.sync_all()?;
    }
    Ok(())
}

fn still_broken(report: &Report) -> Failure {
    report.findings.iter().for_each(|finding| terminal::note(&finding.to_string()));
    not_written()
}

fn not_written() -> Failure {
    Failure::BadData(
        "flipping bits back does not mend the input, so nothing was written".to_owned(),
    )
}
