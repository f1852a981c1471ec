//! Facts about a piece of software, and the checks of a policy's requirements against them.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Criterion, NamedPolicy};
use crate::base::macros::string_enum;

string_enum! {
    /// How much a piece of software may do.
    #[expect(missing_docs, reason = "from least to most")]
    PermissionClass {
        NoAccess,
        MetadataRead,
        ReadOnly,
        LimitedContentRead,
        BoundedExternalAccess,
        ReadWrite,
        CodeExecution,
        Admin,
    }

    /// Where an app is installed.
    InstallScope {
        /// In selected repositories.
        SelectedRepos,
        /// In all repositories.
        AllRepos,
    }

    /// Where an extension runs.
    SiteScope {
        /// On the sites that it lists.
        DeclaredSitesOnly,
        /// On all sites.
        AllSites,
    }
}

/// Facts about a piece of software. An absent fact is unknown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the protocol's names")]
pub struct SoftwareFacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub publisher_verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance_verified: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted_publishing: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub registry_listed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_card_present: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listing_review_passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_class: Option<PermissionClass>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub install_scope: Option<InstallScope>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub site_scope: Option<SiteScope>,
    /// From 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance_score: Option<u8>,
    /// From 0 to 100.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_score: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recent_incidents: Option<u32>,
}

/// The software facts that a policy requires.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[expect(missing_docs, reason = "each bounds the fact that it names")]
pub struct SoftwareRequirements {
    pub publisher_verified: bool,
    pub provenance_verified: bool,
    pub trusted_publishing: bool,
    pub registry_listed: bool,
    pub server_card_present: bool,
    pub listing_review_passed: bool,
    pub max_permission_class: Option<PermissionClass>,
    pub install_scope: Option<InstallScope>,
    pub max_site_scope: Option<SiteScope>,
    pub min_provenance_score: Option<u8>,
    pub min_runtime_score: Option<u8>,
    pub max_recent_incidents: Option<u32>,
    /// The most undecided disputes allowed. Only those that trust anchors filed count.
    pub max_active_disputes: Option<u64>,
    pub reject_severe_anomaly: bool,
}

impl PermissionClass {
    /// Whether this class is allowed under `limit`. `BoundedExternalAccess` also passes a limit of
    /// `LimitedContentRead`.
    fn is_within(self, limit: Self) -> bool {
        self <= limit || (self, limit) == (Self::BoundedExternalAccess, Self::LimitedContentRead)
    }
}

impl SoftwareRequirements {
    /// The requirements used for an install when the policy has none.
    pub(super) fn baseline() -> Self {
        Self {
            publisher_verified: true,
            provenance_verified: true,
            max_permission_class: Some(PermissionClass::BoundedExternalAccess),
            max_recent_incidents: Some(0),
            ..Self::default()
        }
    }

    /// The software requirements of a built-in policy, if it has any.
    pub(super) fn of(policy: NamedPolicy) -> Option<Self> {
        let base = Self { max_active_disputes: Some(0), ..Self::default() };
        Some(match policy {
            NamedPolicy::GithubPrivateRepoSafeV1 => Self {
                publisher_verified: true,
                max_permission_class: Some(PermissionClass::ReadOnly),
                install_scope: Some(InstallScope::SelectedRepos),
                min_provenance_score: Some(80),
                reject_severe_anomaly: true,
                ..base
            },
            NamedPolicy::NpmBuildtimeSafeV1 => Self {
                trusted_publishing: true,
                provenance_verified: true,
                max_recent_incidents: Some(0),
                min_runtime_score: Some(75),
                ..base
            },
            NamedPolicy::BrowserExtensionSafeV1 => Self {
                listing_review_passed: true,
                max_permission_class: Some(PermissionClass::LimitedContentRead),
                max_site_scope: Some(SiteScope::DeclaredSitesOnly),
                reject_severe_anomaly: true,
                ..base
            },
            NamedPolicy::McpServerSafeV1 => Self {
                registry_listed: true,
                server_card_present: true,
                publisher_verified: true,
                max_permission_class: Some(PermissionClass::BoundedExternalAccess),
                min_provenance_score: Some(70),
                ..base
            },
            _ => return None,
        })
    }

    /// Checks `facts` against each requirement. Each result comes with whether the fact is known.
    /// An unknown fact fails.
    pub(super) fn criteria(&self, facts: &SoftwareFacts) -> Vec<(Criterion, bool)> {
        let flag = |is_required: bool, name, fact, failure| {
            let required = is_required.then_some(true);
            check(name, fact, required, |fact, _| fact, [name, failure], "it must be")
        };
        let at_least = |name, fact, floor, codes| {
            check(name, fact, floor, |fact: u8, floor| fact >= floor, codes, "it must be at least")
        };
        let within = PermissionClass::is_within;
        let at_most = "it may be at most";
        [
            flag(
                self.publisher_verified || facts.publisher_verified == Some(true),
                "publisher_verified",
                facts.publisher_verified,
                "publisher_not_verified",
            ),
            flag(
                self.provenance_verified || facts.provenance_verified == Some(true),
                "provenance_verified",
                facts.provenance_verified,
                "provenance_not_verified",
            ),
            flag(
                self.trusted_publishing,
                "trusted_publishing",
                facts.trusted_publishing,
                "trusted_publishing_not_verified",
            ),
            check(
                "permission_class",
                facts.permission_class,
                self.max_permission_class,
                within,
                ["permission_class_acceptable", "permission_class_too_high"],
                at_most,
            ),
            check(
                "install_scope",
                facts.install_scope,
                self.install_scope,
                |fact, limit| fact <= limit,
                ["install_scope_acceptable", "install_scope_too_broad"],
                at_most,
            ),
            flag(
                self.registry_listed,
                "registry_listed",
                facts.registry_listed,
                "not_registry_listed",
            ),
            flag(
                self.server_card_present,
                "server_card_present",
                facts.server_card_present,
                "no_server_card",
            ),
            flag(
                self.listing_review_passed,
                "listing_review_passed",
                facts.listing_review_passed,
                "listing_review_not_passed",
            ),
            check(
                "site_scope",
                facts.site_scope,
                self.max_site_scope,
                |fact, limit| fact <= limit,
                ["site_scope_acceptable", "site_scope_too_broad"],
                at_most,
            ),
            at_least(
                "provenance_score",
                facts.provenance_score,
                self.min_provenance_score,
                ["provenance_score_acceptable", "provenance_score_too_low"],
            ),
            at_least(
                "runtime_score",
                facts.runtime_score,
                self.min_runtime_score,
                ["runtime_score_acceptable", "runtime_score_too_low"],
            ),
            check(
                "recent_incidents",
                facts.recent_incidents,
                self.max_recent_incidents,
                |fact, limit| fact <= limit,
                ["recent_incidents_acceptable", "too_many_incidents"],
                at_most,
            ),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// Checks one fact against its `bound`, and says whether the fact is known. Returns `None` if the
/// policy sets no bound.
fn check<T: Copy + Display>(
    name: &str,
    fact: Option<T>,
    bound: Option<T>,
    meets: impl Fn(T, T) -> bool,
    [success, failure]: [&str; 2],
    relation: &str,
) -> Option<(Criterion, bool)> {
    let bound = bound?;
    let passed = fact.is_some_and(|fact| meets(fact, bound));
    let found = fact.map_or_else(|| "not attested".to_owned(), |fact| fact.to_string());
    let detail = format!("{name} is {found}; {relation} {bound}");
    Some((Criterion::new(if passed { success } else { failure }, passed, detail), fact.is_some()))
}
