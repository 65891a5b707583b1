//! The order of the work on one folder.

use alloc::vec;
use alloc::vec::Vec;

use super::folder::Folder;
use super::judge::{self, Unexplained};
use super::{loss, metadata};
use crate::Result;
use crate::clickhouse::part::names;
use crate::clickhouse::part::scan::{Scan, Span};
use crate::inspect::formats::FileOptions;

/// The most that is read of a file that is parsed in one piece. A longer one then fails to parse.
const MAX_PARSED_LEN: u64 = 32 << 20;
const MAX_PACKED_INDEX_LEN: u64 = 8 << 20;

/// Each number is the index of a file in the folder.
enum Step {
    Unpack(usize),
    PlanParsing,
    Parse(usize),
    PlanScans,
    /// It ends when every scan has.
    Scan,
    /// The spans are in reverse. `bad_blocks` counts the blocks in those that are done.
    DiagnoseSpans {
        file: usize,
        spans: Vec<Span>,
        bad_blocks: u64,
    },
    DiagnoseWhole(usize),
    PlanLoss,
    Locate {
        data: usize,
        marks: usize,
    },
}

pub struct FileScan {
    pub file: usize,
    pub scan: Scan,
}

pub struct FolderCheck {
    pub folder: Folder,
    /// The scans that have not been judged. The last is the one that is being fed.
    pub scans: Vec<FileScan>,
    /// The bytes of the files that have been scanned.
    scanned: u64,
    /// The last is the next.
    steps: Vec<Step>,
    max_output: usize,
}

impl FolderCheck {
    pub fn new(mut folder: Folder, max_output: usize) -> Self {
        folder.sort();
        let mut steps = vec![Step::PlanParsing];
        steps.extend(folder.find(names::PACKED).map(Step::Unpack));
        Self { folder, scans: Vec::new(), scanned: 0, steps, max_output }
    }

    pub fn is_done(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn bytes_done(&self) -> u64 {
        self.scans.iter().fold(self.scanned, |sum, it| sum.saturating_add(it.scan.position()))
    }

    /// The file, the offset and the length of what the next step needs, if it needs anything.
    pub fn wanted(&self) -> Option<(usize, u64, usize)> {
        let start_of =
            |file: usize, max: u64| (file, 0, self.folder.files[file].size.min(max) as usize);
        let wanted = match *self.steps.last()? {
            Step::Unpack(file) => start_of(file, MAX_PACKED_INDEX_LEN),
            Step::Parse(file) | Step::DiagnoseWhole(file) | Step::Locate { marks: file, .. } => {
                start_of(file, MAX_PARSED_LEN)
            }
            Step::Scan => {
                let FileScan { file, scan } = self.scans.last()?;
                let (offset, len) = scan.wanted()?;
                (*file, offset, len)
            }
            Step::DiagnoseSpans { file, ref spans, .. } => {
                let bytes = &spans.last()?.bytes;
                (file, bytes.start, (bytes.end - bytes.start) as usize)
            }
            Step::PlanParsing | Step::PlanScans | Step::PlanLoss => return None,
        };
        (wanted.2 > 0).then_some(wanted)
    }

    /// Runs the next step on the bytes that it wanted. If that is cancelled, it is still the next.
    pub fn step(&mut self, bytes: &[u8], options: &FileOptions<'_>) -> Result<()> {
        let folder = &mut self.folder;
        let mut next = Vec::new();
        match self.steps.last_mut() {
            None => {}
            Some(&mut Step::Unpack(file)) => {
                let is_unpacked = metadata::is_plain(folder, file, bytes)
                    && metadata::unpack(folder, file, bytes);
                if !is_unpacked {
                    self.steps.clear();
                }
            }
            Some(Step::PlanParsing) => {
                next.extend(
                    metadata::PARSED.iter().filter_map(|name| folder.find(name)).map(Step::Parse),
                );
                next.push(Step::PlanScans);
            }
            Some(&mut Step::Parse(file)) => {
                if folder.files[file].name != names::CHECKSUMS
                    || metadata::is_plain(folder, file, bytes)
                {
                    metadata::parse(folder, file, bytes, options)?;
                } else {
                    self.steps.clear();
                }
            }
            Some(Step::PlanScans) => {
                metadata::match_files(folder);
                for file in (0..folder.files.len()).rev() {
                    let scan = judge::scan_for(folder, file, self.max_output);
                    self.scans.extend(scan.map(|scan| FileScan { file, scan }));
                }
                next = vec![Step::Scan, Step::PlanLoss];
            }
            Some(Step::Scan) if !self.scans.is_empty() => {
                self.scan(bytes);
                return Ok(());
            }
            Some(Step::Scan) => {}
            Some(Step::DiagnoseSpans { file, spans, bad_blocks }) => {
                if let Some(span) = spans.last() {
                    let (offset, block) =
                        (span.bytes.start, span.valid_blocks_before + *bad_blocks + 1);
                    let diagnosis =
                        judge::diagnose_bytes(folder, *file, bytes, offset, block, options)?;
                    *bad_blocks += u64::from(diagnosis.blocks);
                    spans.pop();
                    return Ok(());
                }
            }
            Some(&mut Step::DiagnoseWhole(file)) => judge::diagnose_whole(folder, file, bytes),
            Some(Step::PlanLoss) => next = plan_loss(folder),
            Some(&mut Step::Locate { data, marks }) => loss::locate(folder, data, marks, bytes),
        }
        self.steps.pop();
        self.steps.extend(next.into_iter().rev());
        Ok(())
    }

    /// Feeds the scan at hand, or judges it if it has ended.
    fn scan(&mut self, bytes: &[u8]) {
        if let Some(FileScan { file, scan }) = self.scans.pop_if(|it| it.scan.wanted().is_none()) {
            self.scanned = self.scanned.saturating_add(scan.position());
            self.steps.push(match judge::judge(&mut self.folder, file, scan) {
                Unexplained::WholeFile => Step::DiagnoseWhole(file),
                Unexplained::Spans(spans) => {
                    let mut spans = judge::spans_to_read(&mut self.folder, file, spans);
                    spans.reverse();
                    Step::DiagnoseSpans { file, spans, bad_blocks: 0 }
                }
            });
        } else if let Some(FileScan { scan, .. }) = self.scans.last_mut() {
            scan.feed(bytes);
        }
    }

    /// Goes on without the bytes that the next step wanted.
    pub fn fail(&mut self, why: &str) {
        let Some((file, ..)) = self.wanted() else { return };
        // `count.txt` is scanned too, which reports it.
        if !matches!(self.steps.last(), Some(Step::Parse(_)))
            || self.folder.files[file].name != names::COUNT
        {
            self.folder.add_unreadable(file, why);
        }
        match self.steps.pop() {
            Some(Step::Unpack(_)) => self.steps.clear(),
            Some(Step::Scan) => {
                self.scans.pop();
                self.steps.push(Step::Scan);
            }
            Some(Step::Locate { data, .. }) => loss::lose_all(&mut self.folder, data, data),
            _ => {}
        }
    }
}

fn plan_loss(folder: &mut Folder) -> Vec<Step> {
    if folder.find(names::COUNT).is_some_and(|file| !folder.files[file].matches_hash) {
        folder.rows = None;
    }
    let mut steps = Vec::new();
    // A projection is computed from the part's own rows, so it has none to lose.
    for data in 0..folder.files.len() {
        if folder.prefix.is_empty() && folder.files[data].is_data() {
            steps.extend(loss::assess(folder, data).map(|marks| Step::Locate { data, marks }));
        }
    }
    steps
}
