//! Gives the text tools access to a file, and takes the call through the gate if that is required.

use std::path::Path;

use ep_client::internal::consume_if_approved;
use ep_client::{Action, Code, Error, Outcome, Permit, Remark, Status};
use ep_core::base::json::Object;
use ep_core::base::visible::Escaped;
use ep_core::{Digest, object};
use ep_text::{ErrorCause, FileAccess, TextFile};

use super::{TextSession, TextToolError};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::signoff::WaitResult;

/// How a call is presented to the gate.
#[derive(Default)]
pub(super) struct GateTerms {
    /// The action's arguments, which approvers see. They never include a password.
    pub(super) details: Object,
    /// Whether the call must pass the gate even if the policy does not list its tool as `gated`.
    pub(super) is_always_gated: bool,
}

/// The gate's decision on a call that it has not refused.
enum TextAdmission {
    Granted(Box<Permit>),
    /// Nobody has signed yet. The client gets this answer, with the link.
    Pending(Answer),
}

impl TextSession {
    /// Reads the file at `path`, and runs `work` on it.
    ///
    /// If the call is gated, `terms` and the file's hash go to the gate first. The file is not held
    /// in memory during the wait. It is read again afterwards, and `work` runs only if it is
    /// unchanged.
    pub(super) fn with_file(
        &self,
        call: &ToolCall,
        path: &Path,
        access: FileAccess,
        terms: impl FnOnce(&TextFile) -> Result<GateTerms, TextToolError>,
        work: impl FnOnce(&TextFile) -> Result<Answer, TextToolError>,
    ) -> Result<Answer, TextToolError> {
        let (name, hash, details) = {
            let _lock = self.file_lock.lock();
            let file = self.project.read(path, access)?;
            let GateTerms { details, is_always_gated } = terms(&file)?;
            if !is_always_gated && !self.is_gated(call) {
                return work(&file);
            }
            (file.name().to_owned(), Digest::of(file.text()), details)
        };
        let details = details.with("path", &name).with("content_hash", &hash);
        self.run_gated(call, details, || {
            let _lock = self.file_lock.lock();
            let file = self.project.read(path, access)?;
            if file.name() != name || Digest::of(file.text()) != hash {
                return Err(ErrorCause::FileChanged
                    .because("the file changed while the call waited. Ask again")
                    .into());
            }
            work(&file)
        })
    }

    /// Whether the policy lists the call's tool as `gated`.
    pub(super) fn is_gated(&self, call: &ToolCall) -> bool {
        self.policy.gated.iter().any(|tool| tool == call.name())
    }

    /// Gets a permit, runs `work` and reports the outcome. The tool `enprot_X` is the action
    /// `text.X`.
    ///
    /// If `work` fails, it has changed no file, so the run is reported as not executed.
    pub(super) fn run_gated(
        &self,
        call: &ToolCall,
        details: Object,
        work: impl FnOnce() -> Result<Answer, TextToolError>,
    ) -> Result<Answer, TextToolError> {
        let args = details.with("project", self.project.root().display().to_string());
        let action = Action::from_json(&call.name().replacen("enprot_", "text.", 1), args.into())?;
        let permit = match self.admit(call, &action)? {
            TextAdmission::Granted(permit) => *permit,
            TextAdmission::Pending(answer) => return Ok(answer),
        };
        let cancelled =
            || Error::from(Code::Cancelled.because("the client cancelled the call")).into();
        let result = if call.is_cancelled() { Err(cancelled()) } else { work() };
        let (outcome, note) = match &result {
            Ok(_) => (Outcome::Succeeded, None),
            Err(TextToolError::Text(error)) => {
                (Outcome::NotExecuted, error.cause.code().parse::<Remark>().ok())
            }
            Err(TextToolError::Gate(_)) => (Outcome::NotExecuted, None),
        };
        let id = permit.request().id.clone();
        if let Err(error) = permit.report(outcome, note) {
            crate::log(format_args!("the outcome of {id} was not recorded: {error}"));
        }
        Ok(match result? {
            Answer::Done(text, ep_client::Json::Object(content)) => {
                Answer::Done(text, content.with("receipt_id", &id).into())
            }
            other => other,
        })
    }

    /// Asks the gate for a permit, and waits for a signature if one is needed.
    fn admit(&self, call: &ToolCall, action: &Action) -> Result<TextAdmission, Error> {
        let ep = self.gate.get()?;
        let granted = |permit| TextAdmission::Granted(Box::new(permit));
        let request = match ep.call().permit(action) {
            Err(Error::Pending(request)) => request,
            decided => return decided.map(granted),
        };
        match call.wait_for_signoff(ep, *request, self.longest_wait, false)? {
            WaitResult::InputRequired(result) => {
                Ok(TextAdmission::Pending(Answer::InputRequired(result)))
            }
            WaitResult::Request(request)
                if request.status == Status::Pending || call.is_cancelled() =>
            {
                let content = object! {
                    "code": "pending",
                    "message": request.to_string(),
                    "next_step": "It is NOT done. Show the user the link. Once it is signed, make \
                        the same call again.",
                    "receipt_id": &request.id,
                    "url": request.url.as_ref(),
                };
                let text = format!("PENDING, and NOT done. {}", Escaped(&request.to_string()));
                Ok(TextAdmission::Pending(Answer::Failed(text, content.into())))
            }
            WaitResult::Request(request) => consume_if_approved(ep, *request, action).map(granted),
        }
    }
}

impl GateTerms {
    pub(super) fn of(details: Object) -> Result<Self, TextToolError> {
        Ok(Self { details, is_always_gated: false })
    }
}
