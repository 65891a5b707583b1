//! An audit that is fed the output of `kcat -J`.

use super::{Audit, AuditOptions, KcatReader, Problem, Report};
use crate::{Error, ErrorCode, Result};

/// An [`Audit`] of the bytes that `kcat -J` prints, in chunks of any size.
///
/// Blank lines and kcat's status lines are skipped. A line that holds no record is counted.
pub struct DumpAudit {
    reader: KcatReader,
    audit: Audit,
}

impl DumpAudit {
    /// See [`Audit::new`].
    pub fn new(options: &AuditOptions) -> Result<Self> {
        Ok(Self { reader: KcatReader::default(), audit: Audit::new(options)? })
    }

    /// Takes the next chunk. Fails if the dump is compressed or in UTF-16.
    pub fn feed(&mut self, chunk: &[u8]) -> Result<()> {
        self.reader.feed(chunk, &mut |line| self.audit.push_line(&line))
    }

    /// The report. Fails if there are lines but none holds a record.
    pub fn finish(mut self) -> Result<Report> {
        self.reader.finish(&mut |line| self.audit.push_line(&line));
        let report = self.audit.finish();
        match report.problems.bad_lines.listed.first() {
            Some(Problem { line: Some(line), message, .. }) if report.records == 0 => {
                let message =
                    format_args!("no line holds a record of kcat -J. Line {line}: {message}");
                Err(Error::new(ErrorCode::Corrupt, message))
            }
            _ => Ok(report),
        }
    }
}
