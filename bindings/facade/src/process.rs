//! Protection against using a value in a forked child.

use crate::Fault;

/// A value that belongs to the process that made it. In a forked child, the value's threads do not exist
/// and its locks may never be released, so the child can neither use it nor drop it.
#[derive(Debug)]
pub(crate) struct ProcessLocal<T> {
    value: Option<T>,
    process: u32,
}

impl<T> ProcessLocal<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(value), process: std::process::id() }
    }

    pub(crate) fn get(&self) -> Result<&T, Fault> {
        match &self.value {
            Some(value) if self.process == std::process::id() => Ok(value),
            _ => Err(Fault::unavailable(
                "other_process",
                "this belongs to the process that this one was forked from",
            )),
        }
    }
}

impl<T> Drop for ProcessLocal<T> {
    fn drop(&mut self) {
        if self.process != std::process::id() {
            std::mem::forget(self.value.take());
        }
    }
}
