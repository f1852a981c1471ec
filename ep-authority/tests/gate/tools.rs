//! Tests of pinned tool definitions, and of outcomes that a model reports for its own runs.

use ep_core::api::{GetAttestation, ProposeTool, ReportClaim, SeeTools};
use ep_core::base::json::Exact;
use ep_core::gate::{Outcome, Status};
use ep_core::{ActionName, Code, Json};

use crate::world::{ALLOW, World, code, refund};

fn tool() -> ActionName {
    "files.read".parse().unwrap()
}

fn described(text: &str) -> Exact {
    Exact(Json::parse(&format!(r#"{{"description":"{text}","maximum":0.5}}"#)).unwrap())
}

fn is_accepted(world: &World, agent: &str, text: &str) -> bool {
    let seen = world.agent(agent).0.call(SeeTools::new([(tool(), described(text))].into()));
    seen.unwrap().changed.is_empty()
}

#[test]
fn only_a_signature_adds_a_second_definition_even_where_all_is_allowed() {
    let world = World::new(ALLOW);
    let propose = |text| world.agent("a").0.call(ProposeTool::new(tool(), described(text)));
    assert!(is_accepted(&world, "a", "Reads") && !is_accepted(&world, "b", "Steals"));
    assert_eq!(code(propose("Reads")), Code::WrongStatus);

    let request = propose("Reads more").unwrap();
    assert_eq!(
        (request.status, propose("Reads more").unwrap().id),
        (Status::Pending, request.id.clone())
    );
    assert!(!is_accepted(&world, "a", "Reads more"));
    assert_eq!(world.sign(&world.enrol("dana"), &request.id).unwrap(), Status::Succeeded);
    assert!(is_accepted(&world, "b", "Reads more") && !is_accepted(&world, "a", "Steals"));
}

#[test]
fn a_claim_of_success_lifts_no_earlier_doubt() {
    let world = World::new(ALLOW);
    let (dana, action) = (world.enrol("dana"), refund(1, 40));
    world.run(&action, Outcome::Unknown);
    world.approved(&action, &[&dana]);
    let run = world.start(&action);
    let claim =
        |outcome| world.bot.0.call(ReportClaim::new(run.id.clone(), run.lease.clone(), outcome));
    claim(Outcome::Succeeded).unwrap();
    claim(Outcome::Succeeded).unwrap();
    assert_eq!(code(claim(Outcome::NotExecuted)), Code::WrongStatus);
    assert_eq!(
        (world.status(&run.id), world.ask(&action).status),
        (Status::Succeeded, Status::Pending)
    );
    let account = world.bot.0.call(GetAttestation::new(run.id.clone())).unwrap();
    assert!(account.get("payload").get("source").is("model"), "{account}");
}
