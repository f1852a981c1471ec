//! Values and file handling that need no store.

pub(crate) mod admin_approval;
pub(crate) mod clock;
pub mod files;
pub(crate) mod home;
pub(crate) mod lock_holder;
pub(crate) mod policy_file;
pub(crate) mod random;
pub(crate) mod signing_keys;
pub(crate) mod site;
