//! Names and ids. Each is validated on creation, so it is safe to print without escaping.

use std::fmt;
use std::str::FromStr;

use crate::base::digest::unhex;
use crate::base::visible::{Quoted, is_hidden};
use crate::{InputError, Timestamp};

macro_rules! name {
    ($(#[$doc:meta])* $type:ident, $check:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $type(String);

        impl $type {
            /// The name as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $type {
            type Err = InputError;

            fn from_str(text: &str) -> Result<Self, InputError> {
                $check(text).map(Self)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        crate::base::macros::serde_as_text!($type);
    };
}

name!(
    /// The name of an action, such as `payments.refund`: up to 256 bytes of visible text.
    ActionName,
    |text| visible_name("an action", text)
);
name!(
    /// The name of an agent that requests actions: up to 256 bytes of visible text.
    AgentName,
    |text| visible_name("an agent", text)
);
name!(
    /// The id of a person who may sign, usually an e-mail address. It is lowercased, so that one
    /// person cannot count twice. One that begins with `guest/` is a guest's, and keeps its case.
    ApproverId,
    |text: &str| if text.starts_with(GuestId::PREFIX) { guest_id(text) } else { staff_id(text) }
);
name!(
    /// The id of a guest: `guest/`, which may be left out, and the application's own id for the
    /// person. Letter case matters, since it does in many applications' ids.
    GuestId,
    guest_id
);
name!(
    /// The id of a request and its receipt: `tr_` and 32 hexadecimal digits. It is not a secret.
    RequestId,
    |text| hex_id::<16>("tr_", text)
);
name!(
    /// The id of a handshake: a UUID.
    HandshakeId,
    uuid
);

/// Declares ids that are a prefix and random hexadecimal digits.
macro_rules! random_ids {
    ($($(#[$doc:meta])* $type:ident = $prefix:literal + $bytes:literal;)+) => {$(
        name!($(#[$doc])* $type, |text| hex_id::<$bytes>($prefix, text));

        impl $type {
            /// An id that cannot be guessed.
            pub fn new(random: [u8; $bytes]) -> Self {
                Self(format!("{}{}", $prefix, const_hex::encode(random)))
            }
        }
    )+};
}

random_ids! {
    /// The secret part of a request's link: `sig_` and 32 hexadecimal digits.
    SignoffId = "sig_" + 16;
    /// The id of a delegation: `ep_dlg_` and 32 hexadecimal digits. Only its holder can use it.
    DelegationId = "ep_dlg_" + 16;
    /// The id of a commit: `epc_` and 32 hexadecimal digits.
    CommitId = "epc_" + 16;
    /// The id of a behavioural receipt.
    ReceiptId = "ep_rcpt_" + 16;
    /// The id of a dispute.
    DisputeId = "ep_disp_" + 16;
    /// The id of a person's report on an entity.
    ReportId = "ep_rpt_" + 16;
    /// The id of a signed claim.
    ProofId = "ep_zkp_" + 16;
    /// The id of a link between a principal and an external identity.
    BindingId = "ep_bind_" + 8;
    /// The id of a claim that one entity continues another.
    ContinuityId = "ep_ix_" + 8;
}

impl ActionName {
    /// The prefix of the gate's administrative actions. No agent may request one.
    pub const ADMINISTRATION: &str = "ep.admin.";

    /// The administrative action that replaces the policy.
    pub const CHANGE_POLICY: &str = "ep.admin.policy";

    /// Whether this is one of the gate's administrative actions.
    pub fn is_administration(&self) -> bool {
        self.0.starts_with(Self::ADMINISTRATION)
    }
}

impl AgentName {
    /// The initiator of administrative requests. No agent may take this name.
    pub fn operator() -> Self {
        Self("ep:operator".to_owned())
    }
}

impl ApproverId {
    /// Whether this person is `agent`, and so may not approve its requests.
    pub fn is(&self, agent: &AgentName) -> bool {
        self.0.eq_ignore_ascii_case(&agent.0)
    }

    /// Whether this is a guest, who counts only as the `signer` of a rule that takes guests.
    pub fn is_guest(&self) -> bool {
        self.0.starts_with(GuestId::PREFIX)
    }

    /// This id as a guest's, if it is one.
    pub fn as_guest(&self) -> Option<GuestId> {
        self.is_guest().then(|| GuestId(self.0.clone()))
    }
}

impl GuestId {
    /// What every guest's id begins with. No other approver's id can hold a `/`.
    pub const PREFIX: &str = "guest/";
}

impl From<GuestId> for ApproverId {
    fn from(guest: GuestId) -> Self {
        Self(guest.0)
    }
}

impl RequestId {
    /// An id that sorts by time, which keeps the store's index compact.
    pub fn new(now: Timestamp, random: [u8; 10]) -> Self {
        Self(format!("tr_{:012x}{}", now.millis() & 0xffff_ffff_ffff, const_hex::encode(random)))
    }

    /// The time with which the id begins.
    pub fn time(&self) -> Timestamp {
        let millis = self.0.get(3..15).and_then(|digits| i64::from_str_radix(digits, 16).ok());
        Timestamp::from_millis(millis.unwrap_or_default())
    }
}

impl DelegationId {
    /// The id of the delegation that `request` creates. It reuses the request's digits, so the
    /// approvers' signatures cover it too.
    pub fn granted_by(request: &RequestId) -> Self {
        Self(request.0.replacen("tr_", "ep_dlg_", 1))
    }

    /// The id of the request that would create this delegation: the inverse of
    /// [`Self::granted_by`].
    pub fn proposal(&self) -> RequestId {
        RequestId(self.0.replacen("ep_dlg_", "tr_", 1))
    }
}

impl HandshakeId {
    /// An id that cannot be guessed.
    pub fn new(random: [u8; 16]) -> Self {
        Self(uuid::Builder::from_random_bytes(random).into_uuid().to_string())
    }
}

fn uuid(text: &str) -> Result<String, InputError> {
    let id = uuid::Uuid::try_parse(text).map_err(|_| InputError::new("this id is a UUID"))?;
    Ok(id.to_string())
}

fn visible_name(of: &str, text: &str) -> Result<String, InputError> {
    if text.is_empty() || text.len() > 256 {
        return Err(InputError::new(format!("the name of {of} must be 1 to 256 bytes long")));
    }
    if text.chars().any(is_hidden) || text.trim() != text {
        return Err(InputError::new(format!(
            "the name of {of} cannot hold invisible characters or outer spaces: {}",
            Quoted(text)
        )));
    }
    Ok(text.to_owned())
}

fn is_personal_id(text: &str) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b":_.@+-".contains(&byte);
    (1..=128).contains(&text.len()) && text.bytes().all(allowed)
}

fn guest_id(text: &str) -> Result<String, InputError> {
    let name = text.strip_prefix(GuestId::PREFIX).unwrap_or(text);
    if !is_personal_id(name) {
        return Err(InputError::new(
            "a guest's id is 1 to 128 ASCII letters, digits and `:_.@+-`, after an optional `guest/`",
        ));
    }
    Ok(format!("{}{name}", GuestId::PREFIX))
}

fn staff_id(text: &str) -> Result<String, InputError> {
    if !is_personal_id(text) {
        return Err(InputError::new(
            "an approver's id is 1 to 128 ASCII letters, digits and `:_.@+-`, such as an e-mail address",
        ));
    }
    Ok(text.to_ascii_lowercase())
}

fn hex_id<const BYTES: usize>(prefix: &str, text: &str) -> Result<String, InputError> {
    match text.strip_prefix(prefix).and_then(unhex::<BYTES>) {
        Some(_) => Ok(text.to_ascii_lowercase()),
        None => Err(InputError::new(format!(
            "this id must be `{prefix}` and {} hexadecimal digits",
            2 * BYTES
        ))),
    }
}
