//! Who is reading a page, and what that lets them reach.

use ep_core::api::Problem;
use ep_core::gate::{Rejecter, RequestView};
use ep_core::{ApproverId, Digest, RequestId, SignoffId};

use crate::admin::site::inbox_token;
use crate::approvers::session::signed_in;
use crate::txn::Txn;
use crate::{Authority, Caller, Error};

/// The secrets that came with a request for a page.
#[derive(Clone, Default)]
pub(super) struct Credentials {
    pub(super) session: Option<String>,
    pub(super) inbox_token: Option<String>,
}

#[derive(Clone)]
pub(super) enum Reader {
    /// Someone with at most the link of one page.
    Anyone,
    /// Someone with the inbox's link, which holds this token.
    InboxLink(String),
    SignedIn(ApproverId),
}

impl Credentials {
    /// Who they belong to. A session that has ended is an error, so that nothing is done without the name
    /// that the person expects to be on it.
    pub(super) fn reader(&self, txn: &mut Txn<'_>) -> Result<Reader, Error> {
        if let Some(token) = &self.session {
            return Ok(Reader::SignedIn(signed_in(txn, token)?.ok_or_else(must_sign_in)?));
        }
        // Both are hashed before they are compared, so that timing reveals nothing.
        let is_valid = |token: &String| Digest::of(token) == Digest::of(inbox_token(txn));
        Ok(self.inbox_token.clone().filter(is_valid).map_or(Reader::Anyone, Reader::InboxLink))
    }
}

pub(super) fn must_sign_in() -> Problem {
    Problem::new(401, "not_signed_in", "You are not signed in, so nothing was done. Sign in again.")
}

impl Reader {
    pub(super) fn person(&self) -> Option<&ApproverId> {
        match self {
            Self::SignedIn(person) => Some(person),
            _ => None,
        }
    }

    /// The reader, if they are signed in and not a guest.
    pub(super) fn staff(&self) -> Option<&ApproverId> {
        self.person().filter(|person| !person.is_guest())
    }

    /// Whether the reader sees every pending request, the runs in doubt and the delegations.
    pub(super) fn sees_whole_inbox(&self) -> bool {
        self.staff().is_some() || matches!(self, Self::InboxLink(_))
    }

    /// The caller for an action on something that [`Reader::sees_whole_inbox`] shows.
    pub(super) fn as_operator(&self, authority: &Authority) -> Result<Caller, Error> {
        if !self.sees_whole_inbox() {
            return Err(must_sign_in().into());
        }
        Ok(authority.operator_for(self.person().cloned()))
    }

    pub(super) fn rejecter(&self) -> Rejecter {
        self.person().cloned().map_or(Rejecter::Link, Rejecter::Session)
    }

    /// The URL of `path` with those of `query` that have a value, and with the reader's token if they have one.
    pub(super) fn url(&self, path: &str, query: &[(&str, Option<&str>)]) -> String {
        let mut url = path.to_owned();
        let mut pairs = form_urlencoded::Serializer::new(String::new());
        pairs.extend_pairs(query.iter().filter_map(|(name, value)| Some((name, (*value)?))));
        match (self, path) {
            (Self::InboxLink(token), "/inbox" | "/delegations") => url += &format!("/{token}"),
            (Self::InboxLink(token), _) => _ = pairs.append_pair("inbox", token),
            _ => {}
        }
        match pairs.finish().as_str() {
            "" => url,
            query => format!("{url}?{query}"),
        }
    }

    /// The URL of a request's page, or of `step` under it.
    pub(super) fn request_url(&self, id: &RequestId, link: &SignoffId, step: &str) -> String {
        self.url(&(self.path(id, Some(link)) + step), &[])
    }

    pub(super) fn path_of(&self, request: &RequestView) -> String {
        self.path(&request.id, request.link().as_ref())
    }

    /// The path of a request's page. A signed-in person is given no link, since it would outlast their key.
    fn path(&self, id: &RequestId, link: Option<&SignoffId>) -> String {
        match (self, link) {
            (Self::Anyone | Self::InboxLink(_), Some(link)) => format!("/signoff/{link}"),
            _ => format!("/requests/{id}"),
        }
    }
}
