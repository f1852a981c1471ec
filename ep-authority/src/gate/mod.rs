//! A request's life: deciding, running, stopping, and reading what happened.
//!
//! Start at `decide`, which takes an agent's call from the ask to the commit.

pub(crate) mod decide;
pub(crate) mod evidence;
mod list;
pub(crate) mod prepare;
pub(crate) mod read;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod stop;
