//! The offline functions on trust files, maps and sealed records.

use ep_client::{Exact, InputError, Json, Timestamp};
use ep_core::base::action::Parameters;
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::consequence::{Figure, History, Map, Preview, PreviewRequest, Routing, TrustInputs};
use ep_core::trust::primitives::Primitive;
use ep_core::trust::sealed::{SealReport, TrustedSigner, verify_authority, verify_receipts};
use ep_core::trust::{
    Attestations, FileSummary, TrustAttestation, TrustEvaluation, TrustFile, TrustQuery,
};
use ep_core::{ActionName, Digest};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::verify::now;

/// Reads a `.ttp` file, as `ep trust check` does. An error gives the line, the column and the code.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckTrust {
    /// The file's text.
    source: String,
}

impl CheckTrust {
    pub(crate) fn run(self) -> Result<FileSummary, InputError> {
        Ok(TrustFile::parse(&self.source)?.summary())
    }
}

/// Says whether a subject's trust meets its threshold, as `ep trust eval` does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvaluateTrust {
    /// The text of a `.ttp` file.
    source: String,
    /// The subject, as the file names it.
    subject: String,
    /// The time at which to evaluate. The default is now.
    at: Option<Timestamp>,
    /// The issue time to assume for claims that have none.
    issued_at: Option<Timestamp>,
    /// An action's name. If it is given, scopes, contexts and delegations are checked too.
    action: Option<String>,
    /// What the action is done to.
    resource: Option<String>,
}

impl EvaluateTrust {
    pub(crate) fn run(self) -> Result<TrustEvaluation, InputError> {
        let question = TrustQuery {
            subject: &self.subject,
            at: self.at.unwrap_or_else(now),
            issued_at: self.issued_at,
            action: self.action.as_deref(),
            resource: self.resource.as_deref(),
        };
        Ok(TrustFile::parse(&self.source)?.evaluate(&question, &Attestations::new())?)
    }
}

/// Shows what an action would do, as `ep map preview` does. It runs no probe.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewAction {
    /// The text of a `pctr.json`.
    map: String,
    /// The action's name.
    action: ActionName,
    /// The action's arguments, which are read as the gate would read them.
    params: Option<Exact>,
    /// The amount that it moves.
    amount: Option<Figure>,
    /// How many records it touches.
    records: Option<Figure>,
}

impl PreviewAction {
    pub(crate) fn run(self) -> Result<Preview, InputError> {
        self.read().map(|(_, preview)| preview)
    }

    fn read(&self) -> Result<(Map, Preview), InputError> {
        let map = Map::parse(&self.map).map_err(|error| error.within("map"))?;
        let params = self.params.as_ref().map(|Exact(args)| Parameters::plain(args));
        let preview = map.preview(&PreviewRequest {
            args: params.as_ref().map(Parameters::root),
            amount: self.amount,
            records: self.records,
            ..PreviewRequest::of(&self.action)
        });
        Ok((map, preview))
    }
}

/// Shows which paths to an action can be trusted, as `ep map route` does. It reads no attestation.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RouteAction {
    /// The text of a `pctr.json`.
    map: String,
    /// The action's name.
    action: ActionName,
    /// The text of the map's `.ttp` file.
    trust: Option<String>,
    /// The action's arguments, which are read as the gate would read them.
    params: Option<Exact>,
    /// The amount that it moves.
    amount: Option<Figure>,
    /// How many records it touches.
    records: Option<Figure>,
    /// What the action is done to.
    target: Option<String>,
    /// The time at which to evaluate. The default is now.
    at: Option<Timestamp>,
}

impl RouteAction {
    pub(crate) fn run(self) -> Result<Routing, InputError> {
        let Self { map, action, trust, params, amount, records, target, at } = self;
        let (map, preview) = PreviewAction { map, action, params, amount, records }.read()?;
        let file = trust.as_deref().map(TrustFile::parse).transpose()?;
        if map.trust_file().is_some() && file.is_none() {
            return Err(InputError::new("trust: the map names a .ttp file, so give its text too"));
        }
        let at = at.unwrap_or_else(now);
        map.route(
            &preview,
            target.as_deref(),
            &TrustInputs {
                now: at,
                mapped_at: at,
                file: file.as_ref(),
                attestations: &Attestations::new(),
            },
            &History::new(),
        )
    }
}

/// Runs one of the trust protocol's pure functions, as `ep trust primitive` does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunPrimitive {
    /// The function's name.
    name: Primitive,
    /// The function's input, as an object.
    input: Exact,
}

impl RunPrimitive {
    pub(crate) fn run(self) -> Result<Json, InputError> {
        Json::from_serialize(&self.name.run(&self.input.0))
    }
}

/// Signs an attestation of an agent's trust, for `SubmitAttestation`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttestTrust {
    /// The attestation to sign.
    attestation: TrustAttestation,
    /// The issuer's secret key.
    secret_key: Secret,
}

impl AttestTrust {
    pub(crate) fn run(self) -> Result<Json, InputError> {
        self.attestation.sign(&SigningKey::new(&self.secret_key))
    }
}

/// Checks a chain of `PCTRExecutionReceipt`s or a `TTPExecutionAuthority`, as `ep trust verify` does.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct VerifySealed {
    /// An array of receipts, or one authority.
    document: Exact,
    /// The signers that you trust, by key id or public key.
    keys: Vec<String>,
    /// The hash of the newest receipt that you knew of.
    head: Option<Digest>,
    /// What an authority must be for: `action`, `target`, `principal` and `params`.
    execution: Option<Exact>,
    /// The time at which to evaluate. The default is now.
    at: Option<Timestamp>,
}

impl VerifySealed {
    pub(crate) fn run(self) -> Result<SealReport, InputError> {
        let pinned =
            self.keys.iter().map(|key| key.parse()).collect::<Result<Vec<TrustedSigner>, _>>()?;
        let at = self.at.unwrap_or_else(now);
        match (self.document.0.as_array(), self.execution) {
            (Some(chain), None) => Ok(verify_receipts(chain, &pinned, self.head, at)),
            (_, execution) => Ok(verify_authority(
                &self.document.0,
                execution.as_ref().map(|given| &given.0),
                &pinned,
                at,
            )),
        }
    }
}
