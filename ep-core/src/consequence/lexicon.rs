//! English verbs that change something.
//!
//! The lists are long so that a word which is in neither can be taken for a noun, if the tool's
//! description says that it reads.

use std::collections::BTreeSet;
use std::sync::LazyLock;

/// Verbs that are seldom nouns in a tool's name.
const VERBS: &str = "abandon abort accept ack acknowledge acquire activate add adjust admit adopt advance allocate \
    alter amend annotate announce append apply appoint approve arm ask assign associate assume attach authenticate authorise \
    authorize award ban begin bind blacklist boost boot bootstrap borrow bounce broadcast bump burn buy cancel capture \
    checkin checkout clean cleanup clear click clone close collapse collect compact compile complete compose compress configure \
    confirm connect consolidate consume continue convert copy cordon create curl cut deactivate decline decommission \
    decrease decrement decrypt dedup dedupe defer del delegate delete deliver demote deny dequeue destroy detach dial dim disable \
    discard dismiss dispatch dispense dispose distribute do donate downgrade downvote drag drain drop duplicate edit eject elevate emit \
    empty enable encrypt end enforce engage enqueue enrich enrol enroll ensure enter erase escalate establish eval evaluate evict \
    exchange exec execute exit expire export expunge extend failover fill finalise finalize finish fire fix flip flush fold \
    follow force forget fork format forward freeze fulfil fulfill generate give go goto halt hibernate hide hire hover impersonate \
    import increase increment ingest init initialise initialize initiate inject insert install integrate invalidate invite invoke \
    isolate join kick kill launch leave lend liquidate load login logout lpop lpush make manage mark merge migrate mint moderate modify \
    mount move mutate mute navigate notify nudge nuke obtain offboard onboard open optimise optimize override overwrite \
    pause pay perform persist pick play poll pop populate prepare prepend press print process procure promote propose \
    provision prune publish pull purge push put quarantine quit raise react reboot receive reconcile recover redeem redo reduce \
    refresh register reject relay reload remember remind remove renew repair replace replay replicate reply rerun rescind reserve \
    reset resize resolve respond restart restore restrict resume retire retract retry return reveal revert revoke rewind rm \
    roll rollback rotate rpop rpush run save scale scrap scroll scrub seal seed seize select sell send set settle setup shift ship shred shrink \
    shuffle shut shutdown sign signin signup silence skip sleep snooze sort spawn speak spend spin split squash stake start steal \
    stop store strip submit subscribe substitute supersede suspend swap sweep swipe switch sync synchronize take tap teardown \
    tell terminate throttle toggle touch train transmit trash triage trigger trim truncate tune turn undo update upgrade upload upsert \
    upvote use vacuum void wake wipe withdraw write";
/// Verbs that are just as often nouns.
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
    static SETS: LazyLock<[BTreeSet<&str>; 2]> =
        LazyLock::new(|| [VERBS, VERBS_OR_NOUNS].map(|list| list.split_whitespace().collect()));
    let [verbs, either] = &*SETS;
    let mut stems = PREFIXES.iter().filter_map(|prefix| word.strip_prefix(prefix));
    if either.contains(word) {
        Some(Usage::VerbOrNoun)
    } else if matches!(word, "decode" | "design" | "discover" | "display" | "replay") {
        verbs.contains(word).then_some(Usage::Verb)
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
