//! Calls the functions of [`ep_client::offline`] by name.
//!
//! They are listed in a table like the gate's operations, and reach the bindings in the same way.

use ep_client::handshake::IssuerProof;
pub use ep_client::offline::*;
use ep_client::{Digest, InputError, Json};
use ep_core::base::visible::Quoted;

use crate::fault::catch_panic;
use crate::{Fault, read, write};

/// Calls the macro `$then` with every offline function and its reply.
#[macro_export]
macro_rules! functions {
    ($then:ident) => {
        $then! {
            GenerateKey     => KeyPair;
            IssueReceipt    => Json;
            IssueRevocation => Json;
            IssueExecution  => Json;
            AttestClaims    => IssuerProof;
            DigestAction    => Digest;
            AuditLedger     => LedgerAudit;
            CheckTrust      => FileSummary;
            EvaluateTrust   => TrustEvaluation;
            PreviewAction   => Preview;
            RouteAction     => Routing;
            RunPrimitive    => Json;
            AttestTrust     => Json;
            VerifySealed    => SealReport;
        }
    };
}

/// Runs the function called `name`.
pub fn call(name: &str, members: &str) -> Result<String, Fault> {
    macro_rules! dispatch {
        ($($function:ident => $reply:ty;)+) => {
            match name {
                $(stringify!($function) => read::<$function>(members)?.run().map_err(Fault::from).and_then(|reply: $reply| write(&reply)),)+
                _ => Err(InputError::new(format!("there is no function {}", Quoted(name))).into()),
            }
        };
    }
    catch_panic(|| functions!(dispatch))
}

/// The names of the functions.
pub fn names() -> Vec<&'static str> {
    macro_rules! names {
        ($($function:ident => $reply:ty;)+) => { vec![$(stringify!($function)),+] };
    }
    functions!(names)
}
