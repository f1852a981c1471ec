//! Replacing the policy: at once or, if it names `ep.admin.policy`, when approvers have signed.

mod edited_file;
mod operations;
mod proposal;
