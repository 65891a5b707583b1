//! The progress bar over all the inputs.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use tightwire::inspect::SearchProgress;

/// Work that ends sooner than this shows no progress bar.
const DELAY: Duration = Duration::from_millis(500);
/// Each input gets the same share of the bar, in this many steps.
const STEPS: u64 = 1000;

/// It draws on standard error, and only if that is a terminal.
pub struct Progress {
    bar: ProgressBar,
    started: Instant,
    inputs: u64,
    finished: Cell<u64>,
}

impl Progress {
    pub fn new(inputs: usize) -> Self {
        let style =
            ProgressStyle::with_template("{wide_bar} {msg}").expect("the template is valid");
        let bar = ProgressBar::new(STEPS * inputs as u64).with_style(style);
        let bar = bar.with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now(), inputs: inputs as u64, finished: Cell::new(0) }
    }

    pub fn show_bytes(&self, done: u64, total: u64) -> ControlFlow<()> {
        self.show(done, total, || format!("{} of {}", HumanBytes(done), HumanBytes(total)))
    }

    pub fn show_search(
        &self,
        SearchProgress { block, done, total, .. }: SearchProgress,
    ) -> ControlFlow<()> {
        self.show(done, total, || format!("searching block {block} for a flipped bit"))
    }

    /// Counts an input as done, and lifts the bar while `print` writes its line.
    pub fn finish_input<T>(&self, print: impl FnOnce() -> T) -> T {
        self.finished.set(self.finished.get() + 1);
        if self.started.elapsed() < DELAY {
            return print();
        }
        let _ = self.show(0, 1, String::new);
        self.bar.suspend(print)
    }

    /// It never stops the work, since Ctrl-C ends the process.
    fn show(&self, done: u64, total: u64, what: impl FnOnce() -> String) -> ControlFlow<()> {
        if !self.bar.is_hidden() && self.started.elapsed() >= DELAY {
            let (finished, inputs) = (self.finished.get(), self.inputs);
            let count =
                if inputs > 1 { format!("{finished}/{inputs} done  ") } else { String::new() };
            self.bar.set_message(count + &what());
            self.bar.set_position(STEPS * finished + done.saturating_mul(STEPS) / total.max(1));
        }
        ControlFlow::Continue(())
    }
}
