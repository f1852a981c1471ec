use std::path::Path;

use ep_core::base::action::{BoundFile, Command};
use ep_core::evidence::{Demands, NotAuthorized, VerificationReport};
use ep_core::{Action, ActionName};

use crate::command;

/// The second question: does it authorize this?
pub(super) struct Question {
    pub(super) action: Action,
    pub(super) argv: Vec<String>,
    pub(super) demands: Demands,
}

pub(super) struct Reply {
    pub(super) action: ActionName,
    pub(super) authorizes: Result<(), NotAuthorized>,
    /// Whether the caller gave a command to compare.
    pub(super) has_command: bool,
}

impl Question {
    pub(super) fn put_to(&self, report: &VerificationReport) -> Reply {
        let signed = report.statement().and_then(|statement| statement.command.clone());
        let action = match signed {
            _ if self.argv.is_empty() || !report.valid() => Some(self.action.clone()),
            Some(signed) if self.is_for(&signed) => self.action.clone().run_as(signed).ok(),
            _ => None,
        };
        let authorizes = action.map_or(Err(NotAuthorized::OtherCommand), |action| {
            report.authorizes(&action, &self.demands)
        });
        Reply { action: self.action.name().clone(), authorizes, has_command: !self.argv.is_empty() }
    }

    /// A verifier is seldom where the command ran, so the directory is shown and not compared, and
    /// so is a signed file that does not exist here. A script here that was not signed is another command.
    fn is_for(&self, signed: &Command) -> bool {
        let is_the_same_here = |file: &BoundFile| {
            let path = Path::new(&file.path);
            !path.exists() || command::read(path, 0).is_ok_and(|here| here.digest == file.digest)
        };
        let is_signed = |here: &BoundFile| {
            Path::new(&here.path).is_absolute()
                || signed.files.iter().any(|file| file.path == here.path)
        };
        self.argv == signed.argv
            && signed.files.iter().all(is_the_same_here)
            && command::bind(self.argv.clone(), &[])
                .is_ok_and(|here| here.files.iter().all(is_signed))
    }
}
