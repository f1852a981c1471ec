//! English verbs that change something.
//!
//! The lists are long so that a word which is in none can be taken for a noun, if the tool's
//! description says that it reads.

use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Verbs that change something, and are seldom nouns even in a sentence.
pub(super) const CHANGE_VERBS: &str = "activate add append approve assign cancel create deactivate del \
    delete dequeue destroy disable discard enable erase flush insert kill modify overwrite purge reboot \
    regenerate remove rename reset restart restore revoke rm rotate send shutdown submit terminate \
    truncate uninstall unlink upsert wipe write";
/// Verbs that change something, and are often nouns or adjectives in a sentence.
pub(super) const AMBIGUOUS_VERBS: &str = "acknowledge alter apply archive change charge clear close commit \
    consume deploy drop edit evaluate evict execute expire grant install invalidate invite invoke issue launch mark \
    merge mint move mutate patch pay pop post prune publish push put refund replace run save set share \
    start stop store transfer trigger update upload";
/// Words that name an operation when a selector input offers them. Elsewhere they are often
/// adjectives.
pub(super) const OPERATIONS: &str = "accept ack ban block complete decline dismiss finish lock pause reject reopen \
    rerun resolve resume retry scale snooze subscribe suspend sync unlock unsubscribe";
/// All the other verbs that are seldom nouns in a tool's name.
const VERBS: &str = "abandon abort acquire adjust admit adopt advance airdrop allocate amend \
    annotate announce appoint arm ask associate assume attach authenticate authorise authorize \
    award begin bind blacklist boost boot bootstrap borrow bounce broadcast bump burn buy capture \
    checkin checkout clean cleanup click clone collapse collect compact compile compose compress \
    configure confirm connect consolidate continue convert copy cordon curl cut decommission \
    decrease decrement decrypt dedup dedupe defer delegate deliver demote deny detach dial dim \
    dispatch dispense dispose distribute do donate downgrade downvote drag drain duplicate eject \
    elevate emit empty encrypt end enforce engage enqueue enrich enrol enroll ensure enter \
    escalate establish eval exchange exec exit export expunge extend failover faucet fill finalise \
    finalize fire fix flip fold follow force forget fork format forward freeze fulfil fulfill \
    generate give go goto halt hibernate hide hire hover impersonate import increase increment \
    ingest init initialise initialize initiate inject integrate isolate join kick leave lend \
    liquidate load login logout lpop lpush make manage migrate moderate mount mute navigate notify \
    nudge nuke obtain offboard onboard open optimise optimize override perform persist pick play \
    poll populate prepare prepend press print process procure promote propose provision pull \
    quarantine quit raise react receive reconcile recover redeem redo reduce refresh register \
    relay reload remember remind renew repair replay replicate reply rescind reserve resize \
    respond restrict retire retract return reveal revert rewind roll rollback rpop rpush scrap \
    scroll scrub seal seed seize select sell settle setup shift ship shred shrink shuffle shut \
    sign signin signup silence skip sleep sort spawn speak spend spin split squash stake steal \
    strip substitute supersede swap sweep swipe switch synchronize take tap teardown tell throttle \
    toggle topup touch train transmit trash triage trim tune turn undo unpack untar unzip upgrade \
    upvote use vacuum void wake withdraw";
/// Verbs that are just as often nouns in a name, whichever other list has them.
const VERBS_OR_NOUNS: &str = "alert answer archive backup bid bill block book bookmark branch bridge build call change charge \
    claim comment commit credit debit deploy deposit dispute draft email favorite favourite flag fund grant hold \
    index invoice issue label lease like link lock log mail message mirror order page patch pin post purchase rate record \
    refund release request review rollout schedule share snapshot stage star stash tag test tip trade transfer transition \
    tweet type vote watch wire";
/// Prefixes that make another verb from a verb, as in `unpublish`.
const PREFIXES: [&str; 6] = ["auto", "de", "dis", "over", "re", "un"];

/// What a word may be, if it is one of these verbs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// Nearly always a verb.
    Verb,
    /// A verb or a noun.
    VerbOrNoun,
}

/// Looks up a word in its base form, as names have it.
pub(super) fn usage_of(word: &str) -> Option<Usage> {
    static SETS: LazyLock<[BTreeSet<&str>; 2]> = LazyLock::new(|| {
        let verbs = [CHANGE_VERBS, AMBIGUOUS_VERBS, OPERATIONS, VERBS].into_iter();
        [
            verbs.flat_map(str::split_whitespace).collect(),
            VERBS_OR_NOUNS.split_whitespace().collect(),
        ]
    });
    let [verbs, either] = &*SETS;
    let mut stems = PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix));
    if either.contains(word) {
        Some(Usage::VerbOrNoun)
    } else if matches!(word, "decode" | "design" | "discover" | "display") {
        None
    } else {
        let is_derived = stems.any(|stem| verbs.contains(stem) || either.contains(stem));
        (verbs.contains(word) || is_derived).then_some(Usage::Verb)
    }
}

/// Looks up a word in any of the forms that sentences have: `claim`, `claims` or `claiming`.
pub(super) fn usage_of_form(word: &str) -> Option<Usage> {
    let endings = [("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e")];
    let mut bases = endings.iter().filter_map(|(ending, instead)| {
        word.strip_suffix(ending).map(|stem| format!("{stem}{instead}"))
    });
    // A last consonant may have been doubled, as in `dropping`.
    let undoubled =
        word.strip_suffix("ing").and_then(|stem| stem.get(..stem.len().checked_sub(1)?));
    bases.find_map(|base| usage_of(&base)).or_else(|| usage_of(undoubled?))
}
