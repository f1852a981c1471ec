use crate::Fault;

/// A value that belongs to the process that made it. In a forked child its threads are gone and its
/// locks may be held for good, so there it is neither used nor dropped.
#[derive(Debug)]
pub(crate) struct OfThisProcess<T> {
    value: Option<T>,
    process: u32,
}

impl<T> OfThisProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub(crate) fn get(&self) -> Result<&T, Fault> {
        self.value.as_ref().filter(|_| self.process == std::process::id()).ok_or_else(|| {
            Fault::unavailable(
                "other_process",
                "this belongs to the process that this one was forked from",
            )
        })
    }
}

impl<T> Drop for OfThisProcess<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
