//! The one way from a tool to a file, which leads through the gate where it must.

use std::path::Path;

use ep_client::internal::consume_if_approved;
use ep_client::{Action, Code, Error, Outcome, Permit, Remark, Status};
use ep_core::base::json::Object;
use ep_core::base::visible::Escaped;
use ep_core::{Digest, object};
use ep_text::{Access, Cause, TextFile};

use super::{Session, Stop};
use crate::downstream::ToolCall;
use crate::serving::Answer;
use crate::waiting::Waited;

/// What a call asks for, as those who sign are told of it. It never holds a password.
#[derive(Default)]
pub(super) struct Terms {
    pub(super) details: Object,
    /// It goes through the gate, whether or not the operator has put its tool there.
    pub(super) is_always_gated: bool,
}

impl Session {
    /// Does `work` on the file at `path`, as it was when `terms` were drawn up for it.
    pub(super) fn on_file(
        &self,
        call: &ToolCall,
        (path, access): (&Path, Access),
        terms: impl FnOnce(&TextFile) -> Result<Terms, Stop>,
        work: impl FnOnce(&TextFile) -> Result<Answer, Stop>,
    ) -> Result<Answer, Stop> {
        let version = |file: &TextFile| (file.name().to_owned(), Digest::of(file.text()));
        let (signed, details) = {
            let (_turn, file) = (self.turn.lock(), self.project.read(path, access)?);
            let Terms { details, is_always_gated } = terms(&file)?;
            if !is_always_gated && !self.gates(call) {
                return work(&file);
            }
            (version(&file), details)
        };
        self.through_the_gate(
            call,
            details.with("path", &signed.0).with("content_hash", &signed.1),
            || {
                let (_turn, file) = (self.turn.lock(), self.project.read(path, access)?);
                match version(&file) == signed {
                    true => work(&file),
                    false => Err(Cause::FileChanged
                        .because("the file changed while the call waited. Ask again")
                        .into()),
                }
            },
        )
    }

    pub(super) fn gates(&self, call: &ToolCall) -> bool {
        self.policy.gated.iter().any(|tool| tool == call.name())
    }

    /// The tool `enprot_X` is the action `text.X`. Work that stops has changed no file.
    pub(super) fn through_the_gate(
        &self,
        call: &ToolCall,
        details: Object,
        work: impl FnOnce() -> Result<Answer, Stop>,
    ) -> Result<Answer, Stop> {
        let args = details.with("project", self.project.root().display().to_string());
        let action = Action::from_json(&call.name().replacen("enprot_", "text.", 1), args.into())?;
        let permit = match self.admit(call, &action)? {
            Ok(permit) => permit,
            Err(not_yet) => return Ok(not_yet),
        };
        let cancelled =
            || Error::from(Code::Cancelled.because("the client cancelled the call")).into();
        let done = if call.is_cancelled() { Err(cancelled()) } else { work() };
        let (outcome, note) = match &done {
            Ok(_) => (Outcome::Succeeded, None),
            Err(Stop::Text(error)) => {
                (Outcome::NotExecuted, error.cause.code().parse::<Remark>().ok())
            }
            Err(Stop::Gate(_)) => (Outcome::NotExecuted, None),
        };
        let id = permit.request().id.clone();
        if let Err(error) = permit.report(outcome, note) {
            crate::tell(format_args!("the outcome of {id} was not recorded: {error}"));
        }
        Ok(match done? {
            Answer::Done(words, ep_client::Json::Object(facts)) => {
                Answer::Done(words, facts.with("receipt_id", &id).into())
            }
            other => other,
        })
    }

    fn admit(&self, call: &ToolCall, action: &Action) -> Result<Result<Permit, Answer>, Error> {
        let ep = self.gate.get()?;
        let request = match ep.call().permit(action) {
            Err(Error::Pending(request)) => request,
            decided => return decided.map(Ok),
        };
        match call.wait_for_people(ep, *request, self.longest_wait, false)? {
            Waited::ForRetry(asking) => Ok(Err(Answer::ForRetry(asking))),
            Waited::Until(request) if request.status == Status::Pending || call.is_cancelled() => {
                let facts = object! { "code": "pending", "receipt_id": &request.id, "url": request.url.as_ref() };
                let words = format!("PENDING, and NOT done. {}", Escaped(&request.to_string()));
                Ok(Err(Answer::Failed(words, facts.into())))
            }
            Waited::Until(request) => consume_if_approved(ep, *request, action).map(Ok),
        }
    }
}

impl Terms {
    pub(super) fn of(details: Object) -> Result<Self, Stop> {
        Ok(Self { details, is_always_gated: false })
    }
}
