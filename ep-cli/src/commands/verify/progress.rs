//! A progress bar for JSON Lines input, drawn on stderr if that is a terminal.

use std::io::Read;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

pub(super) struct Progress(ProgressBar);

impl Progress {
    pub(super) fn new() -> Self {
        Self(ProgressBar::hidden().with_finish(ProgressFinish::AndClear))
    }

    /// Resets the bar, and wraps `source` so that reading advances it. `length` is `None` for a
    /// pipe.
    pub(super) fn track<R: Read>(&self, source: R, length: Option<u64>) -> impl Read + use<R> {
        let template = if length.is_some() {
            "{wide_bar} {percent:>3}%, {eta} left"
        } else {
            "{spinner} {bytes} read"
        };
        self.0.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        self.0.set_length(length.unwrap_or(u64::MAX));
        self.0.reset();
        self.0.wrap_read(source)
    }

    pub(super) fn show(&self) {
        self.0.set_draw_target(ProgressDrawTarget::stderr());
    }

    /// Runs `work`. If `prints` is true, the bar is hidden meanwhile.
    pub(super) fn suspend_if<T>(&self, prints: bool, work: impl FnOnce() -> T) -> T {
        if prints { self.0.suspend(work) } else { work() }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
