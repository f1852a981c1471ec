use ep_core::evidence::{Demands, NotAuthorized, Report};
use ep_core::{Action, ActionName};

/// The second question: does it authorize this?
pub(super) struct Question {
    pub(super) action: Action,
    pub(super) argv: Vec<String>,
    pub(super) demands: Demands,
}

pub(super) struct Reply {
    pub(super) action: ActionName,
    pub(super) authorizes: Result<(), NotAuthorized>,
    /// The receipt is for a command, and the caller gave none to compare.
    pub(super) command_not_compared: bool,
}

impl Question {
    /// A verifier is seldom in the directory where the command ran, so that is never compared.
    pub(super) fn put_to(&self, report: &Report) -> Reply {
        let command = report.statement().and_then(|statement| statement.command.clone());
        let command_not_compared = command.is_some() && self.argv.is_empty();
        let action = match command {
            Some(command) if command_not_compared || self.argv == command.argv => {
                self.action.clone().run_as(command).ok()
            }
            None if !self.argv.is_empty() && report.valid() => None,
            _ => Some(self.action.clone()),
        };
        let authorizes = action.map_or(Err(NotAuthorized::OtherCommand), |action| {
            report.authorizes(&action, &self.demands)
        });
        Reply { action: self.action.name().clone(), authorizes, command_not_compared }
    }
}
