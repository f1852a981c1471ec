//! The offline functions on trust files, maps and sealed records.

use ep_core::base::action::Parameters;
use ep_core::base::keys::{Secret, SigningKey};
use ep_core::consequence::{Figure, History, Map, Preview, PreviewRequest, Routing, TrustInputs};
use ep_core::trust::primitives::Primitive;
use ep_core::trust::sealed::{SealReport, TrustedSigner, verify_authority, verify_receipts};
use ep_core::trust::{
    Attestations, FileSummary, TrustAttestation, TrustEvaluation, TrustFile, TrustQuery,
};
use ep_core::{ActionName, Digest};

use super::{function, now};
use crate::{Exact, InputError, Json, Timestamp};

function! {
    /// Reads a `.ttp` file, as `ep trust check` does. An error gives the line, the column and the code.
    CheckTrust {
        /// The file's text.
        pub source: String,
    }
}

impl CheckTrust {
    /// Returns the file's counts and warnings.
    pub fn run(self) -> Result<FileSummary, InputError> {
        Ok(TrustFile::parse(&self.source)?.summary())
    }
}

function! {
    /// Says whether a subject's trust meets its threshold, as `ep trust eval` does.
    EvaluateTrust {
        /// The text of a `.ttp` file.
        pub source: String,
        /// The subject, as the file names it.
        pub subject: String,
        [optional]
        /// The time at which to evaluate. The default is now.
        pub at: Option<Timestamp>,
        /// The issue time to assume for claims that have none.
        pub issued_at: Option<Timestamp>,
        /// An action's name. If it is given, scopes, contexts and delegations are checked too.
        pub action: Option<String>,
        /// What the action is done to.
        pub resource: Option<String>,
    }
}

impl EvaluateTrust {
    /// Returns the score and the decision.
    pub fn run(self) -> Result<TrustEvaluation, InputError> {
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

function! {
    /// Shows what an action would do, as `ep map preview` does. It runs no probe.
    PreviewAction {
        /// The text of a `pctr.json`.
        pub map: String,
        /// The action's name.
        pub action: ActionName,
        [optional]
        /// The action's arguments, which are read as the gate would read them.
        pub params: Option<Exact>,
        /// The amount that it moves.
        pub amount: Option<Figure>,
        /// How many records it touches.
        pub records: Option<Figure>,
    }
}

impl PreviewAction {
    /// Returns the action's consequences.
    pub fn run(self) -> Result<Preview, InputError> {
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

function! {
    /// Shows which paths to an action can be trusted, as `ep map route` does. It reads no attestation.
    RouteAction {
        /// The text of a `pctr.json`.
        pub map: String,
        /// The action's name.
        pub action: ActionName,
        [optional]
        /// The text of the map's `.ttp` file.
        pub trust: Option<String>,
        /// The action's arguments, which are read as the gate would read them.
        pub params: Option<Exact>,
        /// The amount that it moves.
        pub amount: Option<Figure>,
        /// How many records it touches.
        pub records: Option<Figure>,
        /// What the action is done to.
        pub target: Option<String>,
        /// The time at which to evaluate. The default is now.
        pub at: Option<Timestamp>,
    }
}

impl RouteAction {
    /// Returns the paths, and the one that is selected.
    pub fn run(self) -> Result<Routing, InputError> {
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

function! {
    /// Runs one of the trust protocol's pure functions, as `ep trust primitive` does.
    RunPrimitive {
        /// The function's name.
        pub name: Primitive,
        /// The function's input, as an object.
        pub input: Exact,
    }
}

impl RunPrimitive {
    /// Returns the function's output.
    pub fn run(self) -> Result<Json, InputError> {
        Json::from_serialize(&self.name.run(&self.input.0))
    }
}

function! {
    /// Signs an attestation of an agent's trust, for `SubmitAttestation`.
    AttestTrust {
        /// The attestation to sign.
        pub attestation: TrustAttestation,
        /// The issuer's secret key.
        pub secret_key: Secret,
    }
}

impl AttestTrust {
    /// Returns the signed document.
    pub fn run(self) -> Result<Json, InputError> {
        self.attestation.sign(&SigningKey::new(&self.secret_key))
    }
}

function! {
    /// Checks a chain of `PCTRExecutionReceipt`s or a `TTPExecutionAuthority`, as `ep trust verify` does.
    VerifySealed {
        /// An array of receipts, or one authority.
        pub document: Exact,
        /// The signers that you trust, by key id or public key.
        pub keys: Vec<String>,
        [optional]
        /// The hash of the newest receipt that you knew of.
        pub head: Option<Digest>,
        /// What an authority must be for: `action`, `target`, `principal` and `params`.
        pub execution: Option<Exact>,
        /// The time at which to evaluate. The default is now.
        pub at: Option<Timestamp>,
    }
}

impl VerifySealed {
    /// Returns the verdict, with each failure.
    pub fn run(self) -> Result<SealReport, InputError> {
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
