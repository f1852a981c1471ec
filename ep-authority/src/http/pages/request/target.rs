//! Which request a URL names, and whether the reader may reach it.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use ep_core::gate::Request;
use ep_core::{ApproverId, RequestId, SignoffId};

use crate::Error;
use crate::http::pages::error::ErrorPage;
use crate::http::pages::reader::{Reader, must_sign_in};
use crate::http::pages::visit::path_parameter;
use crate::store::Lookup;
use crate::txn::{Txn, no_such_request};

/// `/signoff/LINK`, which is its own credential, or `/requests/ID`, which is not.
#[derive(Clone)]
pub(super) enum Target {
    Link(SignoffId),
    Id(RequestId),
}

/// A request that the reader may reach. Only [`Target::find`] makes one.
pub(super) struct Found {
    /// The request as it is stored, without its action.
    pub(super) state: Request,
    /// The reader, if they are signed in and may act on this request in their own name.
    pub(super) person: Option<ApproverId>,
    pub(super) path: String,
    _checked: (),
}

impl<S: Sync> FromRequestParts<S> for Target {
    type Rejection = ErrorPage;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ErrorPage> {
        let target = match path_parameter(parts, "link").await {
            Some(link) => link.parse().map(Self::Link),
            None => path_parameter(parts, "id").await.unwrap_or_default().parse().map(Self::Id),
        };
        Ok(target.map_err(|_| no_such_request())?)
    }
}

impl Target {
    pub(super) fn lookup(&self) -> Lookup<'_> {
        match self {
            Self::Link(link) => Lookup::Link(link),
            Self::Id(id) => Lookup::Id(id),
        }
    }

    /// The request, or `None` if the reader would have to sign in. That does not say whether it exists.
    pub(super) fn find(&self, txn: &mut Txn<'_>, reader: &Reader) -> Result<Option<Found>, Error> {
        let state = txn.store.request_state(self.lookup())?;
        let has_part = |person: &&ApproverId| {
            !person.is_guest() || state.as_ref().is_some_and(|it| it.people().contains(*person))
        };
        let person = reader.person().filter(has_part).cloned();
        let path = match (self, reader) {
            (Self::Link(link), _) => format!("/signoff/{link}"),
            (Self::Id(id), Reader::SignedIn(_)) if person.is_some() => format!("/requests/{id}"),
            (Self::Id(_), Reader::SignedIn(_)) => return Err(no_such_request().into()),
            (Self::Id(id), Reader::InboxLink(_))
                if state.as_ref().is_some_and(Request::is_in_doubt) =>
            {
                format!("/requests/{id}")
            }
            (Self::Id(_), _) => return Ok(None),
        };
        Ok(Some(Found { state: state.ok_or_else(no_such_request)?, person, path, _checked: () }))
    }

    /// [`Target::find`], for an action.
    pub(super) fn require(&self, txn: &mut Txn<'_>, reader: &Reader) -> Result<Found, Error> {
        Ok(self.find(txn, reader)?.ok_or_else(must_sign_in)?)
    }
}

impl Found {
    /// The link by which the gate's operations for approvers name the request.
    pub(super) fn link(&self) -> Result<SignoffId, Error> {
        Ok(self.state.link().cloned().ok_or_else(no_such_request)?)
    }
}
