//! A request's life: deciding, running, stopping, and reading what happened.
//!
//! Start at `decide`, which takes an agent's call from the ask to the commit.

mod clock;
pub(crate) mod correct;
pub(crate) mod decide;
pub(crate) mod evidence;
pub(crate) mod inbox;
mod list;
pub(crate) mod prepare;
pub(crate) mod read;
pub(crate) mod resolutions;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod stop;
