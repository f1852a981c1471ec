//! Checks whether verified evidence authorizes the action given with `--action`.

use std::path::Path;

use ep_core::base::action::{BoundFile, Command};
use ep_core::evidence::{Demands, NotAuthorized, VerificationReport};
use ep_core::{Action, ActionName};

use crate::guarded_command;

/// The action, command and requirements that evidence is checked against.
pub(super) struct AuthorizationQuery {
    pub(super) action: Action,
    pub(super) argv: Vec<String>,
    pub(super) demands: Demands,
}

/// Whether one document authorizes the action.
pub(super) struct Authorization {
    pub(super) action: ActionName,
    pub(super) authorizes: Result<(), NotAuthorized>,
    /// Whether the caller gave a command to compare.
    pub(super) has_command: bool,
}

impl AuthorizationQuery {
    pub(super) fn check(&self, report: &VerificationReport) -> Authorization {
        let signed = report.statement().and_then(|statement| statement.command.clone());
        let action = match signed {
            _ if self.argv.is_empty() || !report.valid() => Some(self.action.clone()),
            Some(signed) if self.matches_command(&signed) => {
                self.action.clone().run_as(signed).ok()
            }
            _ => None,
        };
        let authorizes = action.map_or(Err(NotAuthorized::OtherCommand), |action| {
            report.authorizes(&action, &self.demands)
        });
        Authorization {
            action: self.action.name().clone(),
            authorizes,
            has_command: !self.argv.is_empty(),
        }
    }

    /// Whether the given command matches the signed one. Verification seldom happens where the
    /// command ran, so the directory is not compared, nor is a signed file that does not exist
    /// here. A local script that was not signed is a mismatch.
    fn matches_command(&self, signed: &Command) -> bool {
        let is_the_same_here = |file: &BoundFile| {
            let path = Path::new(&file.path);
            !path.exists()
                || guarded_command::read(path, 0).is_ok_and(|here| here.digest == file.digest)
        };
        let is_signed = |here: &BoundFile| {
            Path::new(&here.path).is_absolute()
                || signed.files.iter().any(|file| file.path == here.path)
        };
        self.argv == signed.argv
            && signed.files.iter().all(is_the_same_here)
            && guarded_command::bind(self.argv.clone(), &[])
                .is_ok_and(|here| here.files.iter().all(is_signed))
    }
}
